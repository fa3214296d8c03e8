// The open sessions, one small file each. They lie in the home folder, which is the same in every terminal, hook and
// cron job, and point to a private folder in the temporary one, which is not.
import {
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { connect } from "node:net";
import { hostname, tmpdir, uptime } from "node:os";
import { basename, join, resolve } from "node:path";
import { debug } from "../debug.ts";
import { engineSocket } from "../engine/client.ts";
import { hasCode } from "../errors.ts";
import { ownPath } from "../paths.ts";
import { send } from "../process/terminate.ts";
import { doorbellSocket } from "./doorbell.ts";

const FOLDER_PREFIX = "pi-monitors-";
/** A socket's path holds 104 bytes on macOS, and ours add 26 to the temporary folder's. */
const LONGEST_TEMP_PATH = 76;

export interface SessionRecord {
  id: string;
  cwd: string;
  /** Pi's process, and the machine that it runs on. */
  pid: number;
  host: string;
  openedAt: number;
  /** False for a run that no person attends, which is reached only by its id. */
  isListed: boolean;
  /** Holds the sockets and the logs. */
  folder: string;
  bundle: string;
}

/** A record for this process, with a new private folder, whose name no one can know beforehand. */
export function newSession(session: Pick<SessionRecord, "id" | "cwd" | "isListed" | "bundle">): SessionRecord {
  const temp = resolve(tmpdir());
  const folder = mkdtempSync(join(Buffer.byteLength(temp) <= LONGEST_TEMP_PATH ? temp : "/tmp", FOLDER_PREFIX));
  return { ...session, pid: process.pid, host: hostname(), openedAt: Date.now(), folder };
}

export function publishSession(record: SessionRecord): void {
  const path = recordPath(record);
  mkdirSync(ownPath("sessions"), { recursive: true, mode: 0o700 });
  writeFileSync(`${path}.new`, JSON.stringify(record), { mode: 0o600 });
  renameSync(`${path}.new`, path);
}

export function removeSession(record: SessionRecord): void {
  if (isOurFolder(record.folder)) rmSync(record.folder, { recursive: true, force: true });
  rmSync(recordPath(record), { force: true });
}

/** Makes the folder again if a cleaner of temporary files has removed it, unless someone else was quicker. */
export function restoreFolder({ folder }: SessionRecord): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (!isOurFolder(folder)) throw new Error(`${folder} is no longer this session's private folder. Restart Pi.`);
}

export function isOurFolder(folder: string): boolean {
  const stats = basename(folder).startsWith(FOLDER_PREFIX) ? lstatSync(folder, { throwIfNoEntry: false }) : undefined;
  return stats?.isDirectory() === true && stats.uid === process.getuid?.() && (stats.mode & 0o077) === 0;
}

/** This machine's records, oldest first, whether or not their sessions live. */
export function allSessions(): SessionRecord[] {
  const names = readIfThere(() => readdirSync(ownPath("sessions"))) ?? [];
  return names
    .filter((name) => name.endsWith(".json"))
    .flatMap(
      (name) => readIfThere((): SessionRecord => JSON.parse(readFileSync(ownPath("sessions", name), "utf8"))) ?? [],
    )
    .filter(({ host, folder }) => typeof folder === "string" && (host === hostname() || isOurFolder(folder)))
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
    send(pid, 0) && isOurFolder(folder) && ((await answers(engineSocket(folder))) || answers(doorbellSocket(folder)))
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
