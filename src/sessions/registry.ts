// The open sessions, one small file each. They lie in the home folder, which is the same in every terminal, hook and
// cron job, and point to a private folder in the temporary one, which is not.
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { hostname, uptime } from "node:os";
import { basename } from "node:path";
import { debug } from "../debug.ts";
import { engineSocket } from "../engine/client.ts";
import { PROTOCOL } from "../engine/protocol.ts";
import { hasCode } from "../errors.ts";
import { loopsPath, ownPath } from "../paths.ts";
import { send } from "../process/terminate.ts";
import { doorbellSocket } from "./doorbell.ts";
import { isPrivate, newFolder, removeFolder } from "./folder.ts";

export interface SessionRecord {
  id: string;
  cwd: string;
  /** Pi's process, and the machine that it runs on. */
  pid: number;
  host: string;
  openedAt: number;
  /** False for a run that no person attends, which is reached only by its id. */
  isListed: boolean;
  /** It can never be resumed, so its loops file goes when it closes. */
  isThrowaway?: boolean;
  /** Holds the sockets and the logs. */
  folder: string;
  /** The bundles that it has loaded. New engines come from the last. */
  bundles: string[];
  protocol: number;
}

/** A record for this process, with a new private folder. */
export function newSession(session: Pick<SessionRecord, "id" | "cwd" | "isListed" | "bundles">): SessionRecord {
  return {
    ...session,
    pid: process.pid,
    host: hostname(),
    openedAt: Date.now(),
    folder: newFolder(),
    protocol: PROTOCOL,
  };
}

/** This process's record from before a reload. */
export function ownSession(id: string): SessionRecord | undefined {
  return allSessions().find((each) => each.id === id && each.pid === process.pid && each.protocol === PROTOCOL);
}

/** Not through `atomically`, whose loading and flushing would slow every start of Pi. */
export function publishSession(record: SessionRecord): void {
  const path = recordPath(record);
  mkdirSync(ownPath("sessions"), { recursive: true, mode: 0o700 });
  writeFileSync(`${path}.new`, JSON.stringify(record), { mode: 0o600 });
  renameSync(`${path}.new`, path);
}

export function removeSession(record: SessionRecord): void {
  removeFolder(record.folder);
  if (record.isThrowaway) rmSync(loopsPath(record.id), { force: true });
  rmSync(recordPath(record), { force: true });
}

/** This machine's records, oldest first, whether or not their sessions live. */
export function allSessions(): SessionRecord[] {
  const names = readIfThere(() => readdirSync(ownPath("sessions"))) ?? [];
  return names
    .filter((name) => name.endsWith(".json"))
    .flatMap(
      (name) => readIfThere((): SessionRecord => JSON.parse(readFileSync(ownPath("sessions", name), "utf8"))) ?? [],
    )
    .filter(({ host, folder }) => typeof folder === "string" && (host === hostname() || isPrivate(folder)))
    .sort((a, b) => a.openedAt - b.openedAt || a.pid - b.pid);
}

export async function liveSessions(records = allSessions()): Promise<SessionRecord[]> {
  const verdicts = await Promise.all(records.map(isLive));
  return records.filter((_, index) => verdicts[index]);
}

/** Of the Pi processes that have a session open, the first keeps its loops. */
export async function ownerOfLoops(record: SessionRecord): Promise<SessionRecord> {
  const others = allSessions().filter(({ id, folder }) => id === record.id && folder !== record.folder);
  const earlier = others.filter((other) => (other.openedAt - record.openedAt || other.pid - record.pid) < 0);
  return (await liveSessions(earlier))[0] ?? record;
}

export function predatesBoot({ openedAt }: SessionRecord): boolean {
  return openedAt < Date.now() - uptime() * 1000 - 10_000;
}

/** A process id alone may have been reused. During a reload only the engine answers, and before it only the doorbell. */
async function isLive({ pid, folder }: SessionRecord): Promise<boolean> {
  return (
    send(pid, 0) && isPrivate(folder) && ((await answers(engineSocket(folder))) || answers(doorbellSocket(folder)))
  );
}

function answers(path: string): Promise<boolean> {
  return new Promise((settle) => {
    const socket = connect(path, () => settle(Boolean(socket.destroy())));
    socket.on("error", (error) => settle(hasCode(error, "EAGAIN")));
  });
}

function recordPath({ folder }: SessionRecord): string {
  return ownPath("sessions", `${basename(folder)}.json`);
}

/** A session may close at any moment, and one bad record must not hide the others. */
function readIfThere<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!hasCode(error, "ENOENT")) debug("a session's record is unreadable", error);
    return undefined;
  }
}
