// What a program that embeds Pi can do without any extension being told.
import type { AgentSession } from "@earendil-works/pi-coding-agent";

/**
 * Whether the tools that Pi lists as built in are known to be Pi's own. With `baseToolsOverride` a program can put in
 * a sandboxed bash that looks exactly the same, and only a private field tells.
 */
export function hasPisOwnBaseTools(session: AgentSession | undefined): boolean {
  const field = session && Object.getOwnPropertyDescriptor(session, "_baseToolsOverride");
  return field !== undefined && field.value === undefined;
}

/** Calls `listener` just before the session is disposed of, which sends no `session_shutdown`. */
export function beforeDispose(session: AgentSession, listener: () => void, until: AbortSignal): void {
  const original = session.dispose;
  function dispose(this: AgentSession): void {
    if (!until.aborted) listener();
    original.call(this);
  }
  session.dispose = dispose;
  until.addEventListener("abort", () => {
    // If someone else has wrapped ours since, it stays in their chain, where it now only passes calls on.
    if (session.dispose === dispose) session.dispose = original;
  });
}
