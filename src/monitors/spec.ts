import { statSync } from "node:fs";
import { resolve } from "node:path";
import { quote } from "../errors.ts";
import { checkSizes } from "../limits.ts";
import { Pattern } from "../output/pattern.ts";
import { oneLine } from "../output/text.ts";
import { expandHome } from "../paths.ts";
import type { MonitorView } from "../store/state.ts";
import { exactDuration } from "../time/duration.ts";
import { parseDuration } from "../time/parse-duration.ts";

/** A line with a comment: a `#` that starts a word outside quotes. */
const COMMENTED = /^((?:[^'"\\]|\\.|'[^']*'|"[^"]*")*?)(?<!\S)#.*$/;

export interface MonitorRequest {
  command?: string;
  herdrPaneId?: string;
  /** Makes it a watcher: its lines are events, and it restarts after a crash. */
  watch?: boolean;
  description?: string;
  cwd?: string;
  timeout?: string;
  match?: string;
  prompt?: string;
  onDone?: string;
  onSignal?: string;
  terminal?: boolean;
  urgent?: boolean;
  /** The agent has not seen the call that starts it. */
  isFromUser?: boolean;
  /** Added to the session's environment. */
  env?: Record<string, string | undefined>;
}

/** A request that has been checked. */
export interface MonitorSpec
  extends Pick<MonitorRequest, "prompt" | "onDone" | "onSignal" | "urgent" | "env" | "isFromUser"> {
  kind: MonitorView["kind"];
  /** The shell text, or the Herdr pane's id. */
  target: string;
  name: string;
  cwd: string;
  timeoutMs?: number;
  pattern?: Pattern;
  terminal: boolean;
}

export function specOf(request: MonitorRequest, sessionCwd: string): MonitorSpec {
  const { env, ...texts } = request;
  checkSizes(texts);
  const { herdrPaneId, prompt, onDone, onSignal, urgent, isFromUser } = request;
  const target = herdrPaneId === undefined ? checkCommand("command", request.command) : checkPane(herdrPaneId, request);
  return {
    kind: herdrPaneId !== undefined ? "herdr" : request.watch ? "watcher" : "command",
    target,
    name: oneLine(request.description?.trim() || (herdrPaneId === undefined ? target : `Herdr pane ${target}`)),
    cwd: checkFolder(request.cwd, sessionCwd),
    timeoutMs: request.timeout === undefined ? undefined : parseDuration("timeout", request.timeout),
    pattern: request.match === undefined ? undefined : new Pattern(request.match),
    terminal: request.terminal === true,
    prompt,
    onDone,
    onSignal,
    urgent,
    env,
    isFromUser,
  };
}

export function checkCommand(name: string, command: string | undefined): string {
  if (!command?.trim()) throw new Error(`${name} is missing. Give the shell command to run.`);
  if (command.includes("\0")) throw new Error(`${name} holds a NUL character, which no shell can take. Remove it.`);
  const code = command
    .slice(-2000)
    .split("\n")
    .map((line) => line.replace(COMMENTED, "$1"));
  if (/(?<![\\&])&(\s*disown)?[\s;]*$/.test(code.join("\n"))) {
    throw new Error(`${name} ${quote(command)} ends in "&", but it runs in the background already. Remove the "&".`);
  }
  return command;
}

/** Whether anything waits for its lines, which must then not lie in a program's buffer. */
export function isListenedTo({ kind, pattern, onSignal }: MonitorSpec): boolean {
  return kind === "watcher" || pattern !== undefined || onSignal !== undefined;
}

/** Two specs with the same key do the same job. */
export function identityOf({ kind, target, cwd, pattern, terminal }: MonitorSpec): string {
  return JSON.stringify([kind, target.trim(), cwd, pattern?.source, terminal]);
}

export function wakesOn({ kind, pattern, onDone, onSignal, timeoutMs }: MonitorSpec): string[] {
  const end = kind === "watcher" ? "it exits or keeps crashing" : onDone ? "it ends" : "it fails";
  const causes = [
    pattern ? `a line fits /${oneLine(pattern.source)}/` : kind === "watcher" && "it prints a line to stdout",
    onSignal && (kind === "herdr" ? "the worker's status changes" : "it reports a new monitorOutcome"),
    kind === "herdr" ? "the pane or the connection closes" : end,
    timeoutMs && `it is stopped after ${exactDuration(timeoutMs)} of silence`,
  ];
  return causes.filter((cause) => typeof cause === "string");
}

function checkPane(paneId: string, request: MonitorRequest): string {
  const extra = (["command", "match", "terminal"] as const).find((name) => request[name]);
  if (extra) throw new Error(`herdrPaneId ${quote(paneId)} cannot go with ${extra}. Give one or the other.`);
  if (!request.onSignal) {
    throw new Error(`herdrPaneId ${quote(paneId)} needs onSignal: say what to do when the worker's status changes.`);
  }
  return paneId.trim();
}

function checkFolder(cwd: string | undefined, sessionCwd: string): string {
  if (cwd === undefined) return sessionCwd;
  const paths = [cwd, cwd.trim()].map((each) => resolve(sessionCwd, expandHome(each)));
  const folder = paths.find((path) => statSync(`${path}/`, { throwIfNoEntry: false })?.isDirectory());
  if (folder) return folder;
  throw new Error(`cwd ${quote(cwd)} is not a folder. Give one that exists, absolute or relative to ${sessionCwd}.`);
}
