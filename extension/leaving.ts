// What is asked and said when a session is left.
import { closeSync, openSync, readSync, writeSync } from "node:fs";
import type { SessionEntry, SessionStartEvent } from "@earendil-works/pi-coding-agent";
import { loopsLeftBehindNote } from "../src/agent/session-notes.ts";
import { peekAtLoops } from "../src/loops/peek.ts";
import type { Farewell } from "../src/protocol/lease.ts";
import { plural } from "../src/state/describe.ts";
import type { OpenMonitor } from "../src/state/views.ts";
import { debug } from "../src/system/debug.ts";
import { loopsPath, realPath } from "../src/system/paths.ts";
import { cut } from "../src/text/text.ts";
import type { SessionContext } from "./context.ts";
import type { Delivery } from "./delivery.ts";

const TAKE_ALONG = "Take them along";
const STOP = "Stop them";
const NAMED_MONITORS = 3;
const HEADER_BYTES = 16 * 1024;

/** Asks, in a terminal, what is to become of the running monitors that would end with this session. */
export async function askAboutMonitors(
  { ctx, status, host }: SessionContext,
  targetFile: string | undefined,
): Promise<"take-along" | "stop" | "cancel"> {
  const running = status?.open.filter(({ ending, keep }) => !ending && !keep) ?? [];
  if (running.length === 0 || ctx.mode !== "tui") return "stop";
  // Ids are unique only within a project.
  const targetFolder = headerOf(targetFile)?.cwd;
  const canTakeAlong = targetFolder === undefined || realPath(targetFolder) === host.project;
  const lines = [
    `This session has ${plural(running.length, "running monitor")}: ${namesOf(running)}`,
    ...(canTakeAlong ? [] : ["They cannot follow you into another project."]),
    ...(status?.activeLoops ? ["Its loops stay saved with it."] : []),
  ];
  const choice = await ctx.ui.select(lines.join("\n"), [...(canTakeAlong ? [TAKE_ALONG] : []), STOP, "Cancel"]);
  if (choice === TAKE_ALONG) return "take-along";
  return choice === STOP ? "stop" : "cancel";
}

/** Outside a terminal, only a monitor that runs on is worth a line. */
export function printFarewell({ stopped, kept }: Farewell, isInTerminal: boolean): void {
  if (kept.length === 0 && (stopped.length === 0 || !isInTerminal)) return;
  const parts = [
    stopped.length > 0 && `Stopped ${namesOf(stopped)}.`,
    kept.length > 0 && `Still running: ${namesOf(kept)}. Run pi-monitors to see or stop what is kept.`,
  ];
  try {
    writeSync(process.stderr.fd, `pi-monitors: ${parts.filter(Boolean).join(" ")}\n`);
  } catch (error) {
    debug("the terminal is gone", error);
  }
}

export function tellOfLoopsLeftBehind(
  { ctx, delivery }: SessionContext & { delivery: Delivery },
  reason: SessionStartEvent["reason"],
  previousFile: string | undefined,
): void {
  const header = ctx.sessionManager.getHeader();
  // All that `pi --fork` copies is older than the header that it writes.
  const isOwnMessage = ({ type, timestamp }: SessionEntry): boolean =>
    (type === "message" || type === "custom_message") && timestamp > (header?.timestamp ?? "");
  const isJustForked = reason === "startup" && !ctx.sessionManager.getEntries().some(isOwnMessage);
  if (reason !== "fork" && !isJustForked) return;
  const original = headerOf(previousFile ?? header?.parentSession)?.id;
  const loops = original === undefined ? undefined : peekAtLoops(loopsPath(original));
  if (loops?.length) delivery.sendNote(loopsLeftBehindNote(loops));
}

function namesOf(monitors: OpenMonitor[]): string {
  const named = monitors.slice(0, NAMED_MONITORS).map(({ id, name }) => `#${id} ${cut(name, 40)}`);
  const more = monitors.length - named.length;
  return more > 0 ? `${named.join(", ")} and ${more} more` : named.join(", ");
}

/** The first line of a session's file. */
function headerOf(file: string | undefined): { id?: string; cwd?: string } | undefined {
  if (file === undefined) return undefined;
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, "r");
    const start = Buffer.alloc(HEADER_BYTES);
    const [line = ""] = start.toString("utf8", 0, readSync(descriptor, start)).split("\n");
    return JSON.parse(line);
  } catch (error) {
    debug("a session's header cannot be read", error);
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
