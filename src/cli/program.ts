import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Argument, Command, CommanderError, InvalidArgumentError } from "commander";
import { whoAsks } from "../client/asker.ts";
import { findTarget, type Target, type Wish } from "../client/find.ts";
import { idOf } from "../client/naming.ts";
import { Project } from "../client/project.ts";
import { Visitor } from "../client/visitor.ts";
import type { LoopAction } from "../loops/scheduler.ts";
import { parseId } from "../state/limits.ts";
import { hasCode, messageOf } from "../system/errors.ts";
import type { Install } from "../system/paths.ts";
import { cleanText } from "../text/text.ts";
import { parseDuration } from "../time/parse-duration.ts";
import { printAll, printList, printSessions } from "./list.ts";
import { printLogs } from "./logs.ts";
import { emit, input, manageLoop, mute, restart, run, stop, stopAll, takeOver, trust, wait } from "./verbs.ts";

const BAD_USAGE = 2;
const FOOTER = `
A <monitor> is its id or its description.
Commands act on the Pi session of the current folder or, with no Pi open there, on its kept monitors.
They reach another repository or worktree only with --session or $PI_SESSION_ID.
The exit code is 0 for success, 1 for a failure, and 2 for bad usage.
After "pi install", /monitors link in Pi puts this command into ~/.local/bin.`;

/** The parts that need a screen, and so React. */
export interface Screens {
  dashboard(wish: Wish, showsAll: boolean): Promise<void>;
  demo(): Promise<void>;
}

/** Runs the command line, and sets the exit code. */
export async function runProgram(install: Install, screens: Screens): Promise<void> {
  process.stdout.on("error", (error) => {
    if (!hasCode(error, "EPIPE", "EIO")) console.error(`pi-monitors: ${error.message}`);
    process.exit(hasCode(error, "EPIPE") ? 0 : 1);
  });
  try {
    await defineProgram(install, screens).parseAsync();
  } catch (error) {
    if (!(error instanceof CommanderError)) console.error(`pi-monitors: ${cleanText(messageOf(error))}`);
    process.exitCode = error instanceof CommanderError ? (error.exitCode === 0 ? 0 : BAD_USAGE) : 1;
  }
}

function defineProgram(install: Install, screens: Screens): Command {
  const program = new Command("pi-monitors")
    .description("Shows and controls the monitors and loops of Pi. With no command, it opens the dashboard.")
    .version(JSON.parse(readFileSync(join(install.root, "package.json"), "utf8")).version)
    .option("-s, --session <id>", "the Pi session, or the start of its id")
    .option("-a, --all", "every project, for the dashboard and list; every monitor, for stop")
    .configureHelp({ showGlobalOptions: true })
    .addHelpText("after", FOOTER)
    .showHelpAfterError('Run "pi-monitors --help" for usage.')
    .exitOverride();
  const wish = (purpose: Wish["purpose"]): Wish => ({
    id: program.opts().session?.trim(),
    inheritedId: process.env.PI_SESSION_ID?.trim(),
    cwd: currentFolder(),
    purpose,
  });
  const isAll = (): boolean => program.opts().all === true;
  const to = async (purpose: Wish["purpose"], work: (project: Project) => Promise<void>): Promise<void> =>
    inProject(await findTarget(wish(purpose)), install, work);
  const toMonitor = (given: string, work: (project: Project, id: string) => Promise<void>): Promise<void> =>
    to("monitors", async (project) => {
      const id = await idOf(project, given);
      await project.refuseIfPrivate(id);
      await work(project, id);
    });
  const list = (asJson: boolean): Promise<void> =>
    isAll()
      ? printAll((target) => inProject(target, install, (project) => project.snapshot()), asJson)
      : to("monitors", async (project) => printList(await project.snapshot(), asJson));
  const verb = (name: string, description: string): Command => program.command(name).description(description);
  const monitorVerb = (name: string, description: string): Command => verb(name, description).argument("<monitor>");

  program.hook("preAction", (_, command) => {
    if (!isAll() || command.name() === "stop") return;
    if (command !== program && command.name() !== "list") command.error(`error: ${command.name()} does not take --all`);
    if (program.opts().session !== undefined) command.error("error: give either --all or --session");
  });
  verb("list", "list the monitors and loops")
    .option("--json", "print JSON")
    .action(({ json }) => list(json));
  verb("sessions", "list the open Pi sessions")
    .option("--json", "print JSON")
    .action(({ json }) => printSessions(json));
  monitorVerb("logs", "print a monitor's output")
    .option("-f, --follow", "go on until the monitor ends")
    .option("-n, --lines <count>", "only the last lines", usage(parseCount))
    .option("--raw", "the original bytes, escape sequences and all")
    .action((given, options) => toMonitor(given, (project, id) => printLogs(project, id, options)));
  verb("run", "start a monitor, and print its id")
    .usage("[options] -- <command...>")
    .showHelpAfterError(
      '"pi-monitors run --help" lists its options. Those of your command go after --: pi-monitors run -- ls -l',
    )
    .argument("<command...>", "one argument is shell text, and several are words")
    .option("--on-done <prompt>", "wake the agent with this when it ends")
    .option("--watch", "wake the agent for each line, and restart after a crash")
    .option("--match <regex>", "wake the agent for lines that match")
    .option("--ready <when>", 'return once it is ready: "port", a port number, a local URL, or a regex for a line')
    .option("--description <name>", "its name, in the dashboard and for other commands")
    .option("--terminal", "give it a terminal, for input")
    .option("--keep", "let it outlive Pi; no Pi needs to be open")
    .action((words, options) => {
      requireCurrentFolder();
      return to(options.keep ? "keep" : "run", (project) => run(project, words, options));
    });
  verb("stop", "stop a monitor or, with --all, every monitor of the session")
    .argument("[monitor]")
    .action((given: string | undefined, _, command: Command) => {
      if (isAll() === (given !== undefined)) command.error("error: give either a monitor or --all");
      return given === undefined ? to("monitors", stopAll) : toMonitor(given, stop);
    });
  monitorVerb("restart", "run a monitor again").action((given) => toMonitor(given, restart));
  monitorVerb("mute", "let a monitor's wakes wait").action((given) =>
    toMonitor(given, (project, id) => mute(project, id, true)),
  );
  monitorVerb("unmute", "let a monitor wake the agent again").action((given) =>
    toMonitor(given, (project, id) => mute(project, id, false)),
  );
  monitorVerb("input", "type a line into a terminal monitor")
    .argument("<text...>")
    .option("--end", "then send end-of-file")
    .action((given, words, { end = false }) =>
      toMonitor(given, (project, id) => input(project, id, words.join(" "), end)),
    );
  monitorVerb("attach", "take over a terminal monitor, until Ctrl+]").action((given) => toMonitor(given, takeOver));
  monitorVerb("wait", "wait for a monitor to end, and exit with its exit code")
    .option("--match <regex>", "wait for a line that matches instead, and print it")
    .option("--timeout <duration>", "give up after this long, such as 10s, with exit code 124", usage(parseTimeout))
    .action((given, { match, timeout }) =>
      toMonitor(given, (project, id) => wait(project, id, { match: match || undefined, limitMs: timeout })),
    );
  verb("loop", "pause, resume, fire or delete a loop")
    .showHelpAfterError('For example: pi-monitors loop delete 1. "pi-monitors list" shows the loops.')
    .addArgument(new Argument("<action>").choices(["pause", "resume", "fire", "delete"]))
    .argument(
      "<id>",
      "the loop",
      usage((id) => parseId("loop", id)),
    )
    .action((action: LoopAction, id) => to("session", (project) => manageLoop(project, id, action)));
  verb("emit", "fire the loops that wait for an event, and say how many")
    .argument("<event>")
    .argument("[payload]", "text for the agent, or - to read it from standard input")
    .action((event, payload) => to("session", (project) => emit(project, event, payload)));
  verb("trust", "print this folder's auto-start commands, and approve them").action(() =>
    trust(requireCurrentFolder()),
  );
  verb("demo", "the dashboard over sample monitors and loops, with no Pi").action(() => {
    leaveDeletedFolder();
    return screens.demo();
  });

  return program
    .helpCommand(true)
    .allowExcessArguments()
    .action(async () => {
      const [unknown] = program.args;
      if (unknown !== undefined) program.error(`error: unknown command '${cleanText(unknown)}'`);
      if (!process.stdout.isTTY || !process.stdin.isTTY) return list(false);
      const wanted = wish("monitors");
      leaveDeletedFolder();
      return screens.dashboard(wanted, isAll());
    });
}

async function inProject<T>(target: Target, { bundle }: Install, work: (project: Project) => Promise<T>): Promise<T> {
  const warning = (message: string): void => console.error(`pi-monitors: ${cleanText(message)}`);
  const visitor = new Visitor(target, bundle, { warning });
  try {
    return await work(new Project(visitor, whoAsks()));
  } finally {
    visitor.close();
  }
}

/** Returns nothing if the folder has been deleted. */
function currentFolder(): string | undefined {
  try {
    return process.cwd();
  } catch (error) {
    if (hasCode(error, "ENOENT")) return undefined;
    throw error;
  }
}

function requireCurrentFolder(): string {
  const folder = currentFolder();
  if (folder === undefined) throw new Error("The current folder has been deleted. Go to one that exists.");
  return folder;
}

/** Ink asks for the current folder as it loads, and throws if that has been deleted. */
function leaveDeletedFolder(): void {
  if (currentFolder() === undefined) process.chdir("/");
}

function parseTimeout(text: string): number {
  return parseDuration("The timeout", text);
}

function parseCount(text: string): number {
  if (/^\d+$/.test(text.trim())) return Number(text);
  throw new Error("Give a whole number.");
}

/** Makes a parser's refusal one of usage. */
function usage<T>(parse: (text: string) => T): (text: string) => T {
  return (text) => {
    try {
      return parse(text);
    } catch (error) {
      throw new InvalidArgumentError(messageOf(error));
    }
  };
}
