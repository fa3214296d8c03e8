import { Client } from "../engine/client.ts";
import { type EngineMessages, PROTOCOL } from "../engine/protocol.ts";
import { hasCode, quote } from "../errors.ts";
import { oneLine } from "../output/text.ts";
import { realPath } from "../paths.ts";
import { ringDoorbell } from "./doorbell.ts";
import { liveSessions, type SessionRecord } from "./registry.ts";

export interface Wish {
  /** A session's id, or the start of one. */
  id?: string;
  cwd: string;
  /** The command only looks, so with no session near its folder any other will do. */
  onlyLooks: boolean;
}

/** The open sessions that a command could mean. One is an answer, and several are a question. */
export async function candidateSessions({ id, cwd, onlyLooks }: Wish): Promise<SessionRecord[]> {
  const live = await liveSessions();
  // Where two Pi processes have one session open, the first has its monitors and loops.
  const distinct = live.filter((record, index) => live.findIndex((other) => other.id === record.id) === index);
  if (id) {
    const exact = distinct.filter((record) => record.id === id);
    return exact.length > 0 ? exact : distinct.filter((record) => record.id.toLowerCase().startsWith(id.toLowerCase()));
  }
  const listed = distinct.filter(({ isListed }) => isListed);
  const placed = listed.map((record) => ({ record, folder: realPath(record.cwd) }));
  const above = placed.filter(({ folder }) => isWithin(cwd, folder));
  const nearest = above.filter(({ folder }) => above.every((other) => isWithin(folder, other.folder)));
  const near = nearest.length > 0 ? nearest : placed.filter(({ folder }) => isWithin(folder, cwd));
  return near.length === 0 && onlyLooks ? listed : near.map(({ record }) => record);
}

function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith("/") ? folder : `${folder}/`);
}

export async function findSession(wish: Wish): Promise<SessionRecord> {
  const [first, ...others] = await candidateSessions(wish);
  if (first && others.length === 0) return first;
  if (first) {
    const lines = [first, ...others].map(({ id, cwd }) => `  ${oneLine(id)}  ${oneLine(cwd)}`);
    throw new Error(["Several Pi sessions are open. Choose one with --session ID:", ...lines].join("\n"));
  }
  if (wish.id) throw new Error(`No open Pi session has the id ${quote(wish.id)}. "pi-monitors sessions" lists them.`);
  if (wish.onlyLooks) throw new Error("No Pi session is open. Start Pi with the pi-monitors extension first.");
  throw new Error(
    `No Pi session is open in ${oneLine(wish.cwd, 500)}, or above or below it. Start Pi there, or name a session with --session ID.`,
  );
}

/** Connects to a session's engine, and has Pi start one if there is none. */
export async function connectTo(
  { folder, protocol }: SessionRecord,
  messages?: Partial<EngineMessages>,
): Promise<Client> {
  if (protocol !== PROTOCOL)
    throw new Error("That Pi session runs another version of pi-monitors. Use the same in both, and restart Pi.");
  try {
    return await Client.connect(folder, messages);
  } catch (error) {
    if (!hasCode(error, "ENOENT", "ECONNREFUSED")) throw error;
    await ringDoorbell(folder);
    return Client.connect(folder, messages);
  }
}
