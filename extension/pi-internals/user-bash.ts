// The `user_bash` event cannot serve to watch a `!` command: the first extension that answers it hides the command from
// all later ones, a sandbox among them. `AgentSession.executeBash` comes after every extension has been asked, so it
// is wrapped instead.
import type { AgentSession, BashOperations } from "@earendil-works/pi-coding-agent";

type ExecuteBash = AgentSession["executeBash"];
export type UserBashResult = Awaited<ReturnType<ExecuteBash>>;

/** A `!` or `!!` command that Pi is about to run in its own local shell. */
export interface UserBash {
  command: string;
  isExcludedFromContext: boolean;
  shellPath: string | undefined;
  /** Has Pi run the command with `operations`. What `suffix` then returns is shown and recorded after the output. */
  execute(operations: BashOperations, suffix: () => string): Promise<UserBashResult>;
}

/**
 * Passes to `run` each `!` command for which no extension, and no program that embeds Pi, has given operations of its
 * own, until `closing` aborts. If the session's methods are not the expected ones, every command is left to Pi.
 */
export function interceptUserBash(
  session: AgentSession,
  closing: AbortSignal,
  run: (userBash: UserBash) => Promise<UserBashResult>,
): void {
  if (Object.hasOwn(session, "executeBash") || Object.hasOwn(session, "recordBashResult")) return;
  const inherited: AgentSession = Object.getPrototypeOf(session);
  const amenders = new WeakMap<object, (result: UserBashResult) => void>();

  const executeBash: ExecuteBash = (command, onChunk, options) => {
    if (closing.aborted || options?.operations || !runsInLocalShell(inherited.executeBash)) {
      return inherited.executeBash.call(session, command, onChunk, options);
    }
    return run({
      command,
      isExcludedFromContext: options?.excludeFromContext === true,
      shellPath: session.settingsManager.getShellPath(),
      execute(operations, suffix) {
        const ownOptions = { ...options, operations };
        amenders.set(ownOptions, (result) => {
          const text = suffix();
          if (!text) return;
          result.output += text;
          onChunk?.(text);
        });
        return inherited.executeBash.call(session, command, onChunk, ownOptions);
      },
    });
  };

  // Pi's `executeBash` records its result before it returns, and passes on the options that it was given.
  const recordBashResult: AgentSession["recordBashResult"] = (command, result, options) => {
    if (options) amenders.get(options)?.(result);
    inherited.recordBashResult.call(session, command, result, options);
  };

  for (const [name, wrapper] of Object.entries({ executeBash, recordBashResult })) {
    Reflect.set(session, name, wrapper);
    closing.addEventListener("abort", () => {
      // If someone else has wrapped ours since, it stays in their chain, where it now only passes calls on.
      if (Reflect.get(session, name) === wrapper) Reflect.deleteProperty(session, name);
    });
  }
}

/**
 * Whether this is Pi's own method, which falls back on the shell of the settings and records the result itself. A
 * subclass or a patch may fall back on a sandbox instead, which operations of ours would bypass.
 */
function runsInLocalShell(executeBash: ExecuteBash): boolean {
  const source = String(executeBash);
  return source.includes(".getShellPath()") && source.includes("this.recordBashResult(");
}
