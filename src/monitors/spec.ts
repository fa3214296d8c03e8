import { statSync } from "node:fs";
import { resolve } from "node:path";
import { Pattern } from "../output/pattern.ts";
import { checkCommand } from "../process/check-command.ts";
import { checkSizes } from "../state/limits.ts";
import type { MonitorView } from "../state/views.ts";
import { quote } from "../system/errors.ts";
import { expandHome } from "../system/paths.ts";
import { oneLine } from "../text/text.ts";
import { exactDuration } from "../time/duration.ts";
import { parseDuration } from "../time/parse-duration.ts";

/** `script` is the `pi-monitors` command, run by the agent's bash tool or by a monitor. */
export type Outsider = "user" | "script";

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
  keep?: boolean;
  /** Who asks, unless a tool call does. */
  startedBy?: Outsider;
  /** Added to the session's environment. */
  env?: Record<string, string | undefined>;
}

/** A request that has been checked. It is stored, so it holds no environment. */
export interface MonitorSpec
  extends Pick<MonitorRequest, "match" | "prompt" | "onDone" | "onSignal" | "urgent" | "startedBy"> {
  kind: MonitorView["kind"];
  /** The shell text, or the Herdr pane's id. */
  target: string;
  name: string;
  cwd: string;
  timeoutMs?: number;
  terminal: boolean;
}

export function specOf(request: MonitorRequest, sessionCwd: string): MonitorSpec {
  checkSizes(request);
  const { herdrPaneId, match, prompt, onDone, onSignal, urgent, startedBy } = request;
  const isPane = herdrPaneId !== undefined;
  const target = isPane ? checkPane(herdrPaneId, request) : checkCommand("command", request.command);
  const commandKind = request.watch ? "watcher" : "command";
  return {
    kind: isPane ? "herdr" : commandKind,
    target,
    name: oneLine(request.description?.trim() || (isPane ? `Herdr pane ${target}` : target)),
    cwd: checkFolder(request.cwd, sessionCwd),
    timeoutMs: request.timeout === undefined ? undefined : parseDuration("timeout", request.timeout),
    match: match === undefined ? undefined : new Pattern(match).source,
    terminal: request.terminal === true,
    prompt,
    onDone,
    onSignal,
    urgent,
    startedBy,
  };
}

/** Whether anything waits for its lines, which must then not lie in a program's buffer. */
export function isListenedTo({ kind, match, onSignal }: MonitorSpec): boolean {
  return kind === "watcher" || match !== undefined || onSignal !== undefined;
}

/** Two specs with the same key do the same job. */
export function identityOf({ kind, target, cwd, match, terminal }: MonitorSpec): string {
  return JSON.stringify([kind, target.trim(), cwd, match, terminal]);
}

/** What will wake the agent, in words. */
export function wakesOn({ kind, match, onDone, onSignal, timeoutMs }: MonitorSpec): string[] {
  const causes: string[] = [];
  if (match !== undefined) causes.push(`a line fits /${oneLine(match)}/`);
  else if (kind === "watcher") causes.push("it prints a line to stdout");
  if (onSignal) causes.push(kind === "herdr" ? "the worker's status changes" : "it reports a new monitorOutcome");
  if (kind === "herdr") causes.push("the pane or the connection closes");
  else if (kind === "watcher") causes.push("it exits or keeps crashing");
  else causes.push(onDone ? "it ends" : "it fails");
  if (timeoutMs) causes.push(`it is stopped after ${exactDuration(timeoutMs)} of silence`);
  return causes;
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
