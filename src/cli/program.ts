import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Argument, Command, CommanderError, InvalidArgumentError } from "commander";
import { findTarget, type Wish } from "../client/find.ts";
import { Project } from "../client/project.ts";
import { Visitor } from "../client/visitor.ts";
import type { LoopAction } from "../loops/scheduler.ts";
import { parseId } from "../state/limits.ts";
import { hasCode, messageOf } from "../system/errors.ts";
import type { Install } from "../system/paths.ts";
import { cleanText } from "../text/text.ts";
import { printList, printSessions } from "./list.ts";
import { printLogs } from "./logs.ts";
import { emit, input, manageLoop, restart, run, stop, takeOver, trust, wait } from "./verbs.ts";

const BAD_USAGE = 2;
const FOOTER = `
The session is the one given with --session, else $PI_SESSION_ID, else the one whose folder is nearest
above the current one, else the one below it. With no Pi
open, it acts on the kept monitors of that folder. The exit code is 0, 1 for a failure, and 2 for bad usage.
After "pi install", /monitors link in Pi puts this command into ~/.local/bin.`;

type Work = (project: Project) => Promise<unknown>;

/** The parts that need a screen, and so React. */
export interface Screens {
  dashboard(wish: Wish): Promise<void>;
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
    .description("The monitors and loops of a Pi session. With no command: the dashboard.")
    .version(JSON.parse(readFileSync(join(install.root, "package.json"), "utf8")).version)
    .option("-s, --session <id>", "the Pi session, or the start of its id")
    .configureHelp({ showGlobalOptions: true })
    .addHelpText("after", FOOTER)
    .showHelpAfterError('Run "pi-monitors --help" for usage.')
    .exitOverride();
  const wish = (purpose: Wish["purpose"]): Wish => ({
    id: program.opts().session?.trim(),
    inheritedId: process.env.PI_SESSION_ID?.trim(),
    cwd: process.cwd(),
    purpose,
  });
  const to = (purpose: Wish["purpose"], work: Work): Promise<void> => inProject(wish(purpose), install, work);
  const verb = (name: string, description: string): Command => program.command(name).description(description);
  const monitorVerb = (name: string, description: string): Command =>
    verb(name, description).argument(
      "<id>",
      "the monitor",
      usage((id) => parseId("monitor", id)),
    );

  verb("list", "list the monitors and loops")
    .option("--json", "print JSON")
    .action(({ json }) => to("look", (project) => printList(project, json)));
  verb("sessions", "list the open Pi sessions")
    .option("--json", "print JSON")
    .action(({ json }) => printSessions(json));
  monitorVerb("logs", "print a monitor's output")
    .option("-f, --follow", "go on until the monitor ends")
    .option("-n, --lines <count>", "only the last lines", usage(parseCount))
    .option("--raw", "the original bytes, escape sequences and all")
    .action((id, options) => to("look", (project) => printLogs(project, id, options)));
  verb("run", "start a monitor, and print its id")
    .usage("[options] -- <command...>")
    .showHelpAfterError("Put -- before a command that has options: pi-monitors run -- ls -l")
    .argument("<command...>", "one argument is shell text, and several are words")
    .option("--on-done <prompt>", "wake the agent with this when it ends")
    .option("--watch", "wake the agent for each line, and restart after a crash")
    .option("--match <regex>", "wake the agent for lines that fit")
    .option("--description <name>", "its name in the dashboard")
    .option("--terminal", "give it a terminal, for input")
    .option("--keep", "let it outlive Pi; no Pi needs to be open")
    .action((words, options) => to(options.keep ? "keep" : "run", (project) => run(project, words, options)));
  monitorVerb("stop", "stop a monitor").action((id) => to("change", (project) => stop(project, id)));
  monitorVerb("restart", "run a monitor again").action((id) => to("change", (project) => restart(project, id)));
  monitorVerb("input", "type a line into a terminal monitor")
    .argument("<text...>")
    .option("--end", "then send end-of-file")
    .action((id, words, { end = false }) => to("change", (project) => input(project, id, words.join(" "), end)));
  monitorVerb("attach", "take over a terminal monitor, until Ctrl+]").action((id) =>
    to("change", (project) => takeOver(project, id)),
  );
  monitorVerb("wait", "wait for a monitor, and exit with its exit code").action((id) =>
    to("look", (project) => wait(project, id)),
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
  verb("trust", "print this folder's auto-start commands, and approve them").action(() => trust(process.cwd()));
  verb("demo", "the dashboard over sample monitors and loops, with no Pi").action(() => screens.demo());

  return program
    .helpCommand(true)
    .allowExcessArguments()
    .action(async () => {
      const [unknown] = program.args;
      if (unknown !== undefined) program.error(`error: unknown command '${cleanText(unknown)}'`);
      if (process.stdout.isTTY && process.stdin.isTTY) await screens.dashboard(wish("look"));
      else await to("look", (project) => printList(project, false));
    });
}

async function inProject(wish: Wish, { bundle }: Install, work: Work): Promise<void> {
  const warning = (message: string): void => console.error(`pi-monitors: ${cleanText(message)}`);
  const visitor = new Visitor(await findTarget(wish), bundle, { warning });
  try {
    await work(new Project(visitor));
  } finally {
    visitor.close();
  }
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
