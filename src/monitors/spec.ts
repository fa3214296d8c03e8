import { statSync } from "node:fs";
import { resolve } from "node:path";
import { Pattern } from "../output/pattern.ts";
import { checkCommand } from "../process/check-command.ts";
import { checkSizes } from "../state/limits.ts";
import type { MonitorView } from "../state/views.ts";
import { messageOf, quote } from "../system/errors.ts";
import { expandHome } from "../system/paths.ts";
import { oneLine } from "../text/text.ts";
import { exactDuration } from "../time/duration.ts";
import { parseDuration } from "../time/parse-duration.ts";
import { patternOfAddress, portOfUrl, readyUrlOf } from "./ready-url.ts";

const HIGHEST_PORT = 65_535;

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
  /** `port`, a port's number, a URL, or a pattern. */
  ready?: string;
  /** Who asks, unless a tool call does. */
  startedBy?: Outsider;
  /** Added to the session's environment. */
  env?: Record<string, string | undefined>;
}

/** A request that has been checked. It is stored, so it holds no value from an environment. */
export interface MonitorSpec
  extends Pick<MonitorRequest, "match" | "prompt" | "onDone" | "onSignal" | "urgent" | "startedBy"> {
  kind: MonitorView["kind"];
  /** The shell text, or the Herdr pane's id. */
  target: string;
  name: string;
  cwd: string;
  timeoutMs?: number;
  terminal: boolean;
  ready?: Ready;
  /** It began as a bash call, so the agent is still waiting for its end. */
  wasBashCall?: boolean;
  /** The user has typed it after `!!`, so the model is told nothing of it. */
  isPrivate?: boolean;
  /** The names of the variables that it was first started with. */
  variableNames?: string[];
}

/** With both a URL and a pattern, either makes it ready. */
export type Ready =
  | { port: number | "any"; url?: undefined; pattern?: undefined }
  | { url: string; port?: undefined; pattern?: string }
  | { pattern: string; port?: undefined; url?: undefined };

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
    // A model that must fill every field says "no timeout" with a zero.
    timeoutMs: parseDuration("timeout", request.timeout ?? "0") || undefined,
    match: match === undefined ? undefined : new Pattern(match).source,
    terminal: request.terminal === true,
    ready: readyOf(request.ready),
    prompt,
    onDone,
    onSignal,
    urgent,
    startedBy,
  };
}

function readyOf(given: string | undefined): Ready | undefined {
  if (given === undefined || given.trim() === "") return undefined;
  if (given.trim().toLowerCase() === "port") return { port: "any" };
  const url = readyUrlOf(given);
  if (url !== undefined) return { url, pattern: patternOfAddress(given) };
  const digits = /^(?:port:?\s*|:)?(\d+)$/i.exec(given.trim())?.[1];
  if (digits === undefined) return { pattern: checkReadyPattern(given) };
  const port = Number(digits);
  if (port <= HIGHEST_PORT) return port === 0 ? undefined : { port };
  throw new Error(
    `ready ${quote(given)} is not a port, as those end at ${HIGHEST_PORT}. For a pattern, write "(${digits})".`,
  );
}

function checkReadyPattern(given: string): string {
  try {
    return new Pattern(given).source;
  } catch (error) {
    // A pattern's errors name the option that most patterns come from.
    throw new Error(messageOf(error).replace(/^match /, "ready "), { cause: error });
  }
}

/** The port that `ready` names, by its number or in a URL. */
export function fixedPortOf({ port, url }: Ready): number | undefined {
  if (url !== undefined) return portOfUrl(url);
  return port === "any" ? undefined : port;
}

/** Whether any end wakes the agent, and not only a failure. */
export function isAwaited({ onDone, wasBashCall }: MonitorSpec): boolean {
  return onDone !== undefined || wasBashCall === true;
}

/** Whether anything waits for its lines, which must then not lie in a program's buffer. */
export function isListenedTo({ kind, match, onSignal, ready }: MonitorSpec): boolean {
  return kind === "watcher" || match !== undefined || onSignal !== undefined || ready?.pattern !== undefined;
}

/** What will wake the agent, in words. */
export function wakesOn(spec: MonitorSpec): string[] {
  const { kind, match, onSignal, timeoutMs } = spec;
  const causes: string[] = [];
  if (match !== undefined) causes.push(`a line fits \`${oneLine(match)}\``);
  else if (kind === "watcher") causes.push("it prints a line to stdout");
  if (spec.terminal) causes.push("it waits for input");
  if (onSignal) causes.push(kind === "herdr" ? "the worker's status changes" : "it reports a new monitorOutcome");
  if (kind === "herdr") causes.push("the pane or the connection closes");
  else if (kind === "watcher") causes.push("it exits or keeps crashing");
  else if (spec.ready) causes.push("it ends or stops listening");
  else if (isAwaited(spec)) causes.push("it ends");
  else causes.push(match === undefined ? "it fails" : "it fails or ends with no such line");
  if (timeoutMs) causes.push(`it is stopped after ${exactDuration(timeoutMs)} of silence`);
  return causes;
}

function checkPane(paneId: string, request: MonitorRequest): string {
  const extra = (["command", "match", "terminal", "ready"] as const).find((name) => request[name]);
  if (extra) throw new Error(`herdrPaneId ${quote(paneId)} cannot go with ${extra}. Give one or the other.`);
  if (!request.onSignal) {
    throw new Error(`herdrPaneId ${quote(paneId)} needs onSignal: say what to do when the worker's status changes.`);
  }
  return paneId.trim();
}

export function isFolder(path: string): boolean {
  return statSync(`${path}/`, { throwIfNoEntry: false })?.isDirectory() === true;
}

function checkFolder(cwd: string | undefined, sessionCwd: string): string {
  if (cwd === undefined) return sessionCwd;
  const paths = [cwd, cwd.trim()].map((each) => resolve(sessionCwd, expandHome(each)));
  const folder = paths.find(isFolder);
  if (folder) return folder;
  throw new Error(`cwd ${quote(cwd)} is not a folder. Give one that exists, absolute or relative to ${sessionCwd}.`);
}
