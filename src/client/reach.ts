import { setTimeout as sleep } from "node:timers/promises";
import { send } from "../process/send.ts";
import type { Boot } from "../protocol/boot.ts";
import { type EngineMessages, PROTOCOL } from "../protocol/calls.ts";
import { EngineGone } from "../protocol/wire.ts";
import { hasLiveEngine, readKeptFile } from "../registry/kept-file.ts";
import { liveListings, ringDoorbell } from "../registry/listings.ts";
import { holderOf } from "../registry/lock.ts";
import { isHere, isPresent } from "../registry/presence.ts";
import { hasCode } from "../system/errors.ts";
import { Client, EngineStuck } from "./client.ts";
import { launchEngine } from "./launch.ts";

const PAUSE_MS = 25;
/** Ten seconds of pauses. An engine that holds the lock and does not listen by then is stuck. */
const MOST_PAUSES = 400;
const MOST_LAUNCHES = 3;

export interface Approach {
  boot: Boot;
  /** Where the code for a new engine is. */
  bundle: string;
  messages?: Partial<EngineMessages>;
  /** The folder of the session that asks, if one does. */
  holder?: string;
  /** The first calls. An engine that has just been started is kept from leaving until they are done. */
  begin?(client: Client): Promise<unknown>;
}

/** Connects to the engine of a folder. If there is none, or it is stuck, a new one takes up its journal. */
export async function reachEngine(approach: Approach): Promise<Client> {
  const { boot, bundle } = approach;
  const releases: (() => void)[] = [];
  try {
    for (let pauses = 0, launches = 0; ; ) {
      const client = await tryEngine(approach);
      if (client) return client;
      if ((await holderOf(boot.folder)) || (await hasKeptEngineHere(boot))) {
        if (++pauses % MOST_PAUSES === 0) await killEngine(boot.folder);
        await sleep(PAUSE_MS);
        continue;
      }
      if (++launches > MOST_LAUNCHES) throw new EngineGone("keeps ending as soon as it has started");
      // An engine gives its commands its starter's limits and sandbox, so an open session starts its own.
      const listing = (await liveListings()).find(({ folder }) => folder === boot.folder && folder !== approach.holder);
      if (listing) await ringDoorbell(listing);
      else releases.push(await launchEngine(boot, bundle));
    }
  } finally {
    for (const release of releases) release();
  }
}

/** Resolves with nothing if no engine listens in that folder. */
export async function connectEngine(folder: string, messages?: Partial<EngineMessages>): Promise<Client | undefined> {
  try {
    return await Client.connect(folder, messages);
  } catch (error) {
    if (hasCode(error, "ENOENT", "ECONNREFUSED", "ECONNRESET")) return undefined;
    throw error;
  }
}

/** Ends a stuck engine. The next one in its folder ends its commands. */
export async function killEngine(folder: string): Promise<void> {
  const holder = await holderOf(folder);
  if (!holder) return;
  if (!isHere(holder)) throw new Error("The pi-monitors engine is stuck, and runs where this process cannot end it.");
  send(holder.pid, "SIGKILL");
  for (let pauses = 0; pauses < MOST_PAUSES && (await isPresent(holder, 0)); pauses++) await sleep(PAUSE_MS);
}

/** An engine whose folder has just been cleaned has no lock for a moment, and a second one must not take its place. */
async function hasKeptEngineHere(boot: Boot): Promise<boolean> {
  const file = readKeptFile(boot);
  return file?.engine !== undefined && isHere(file.engine) && hasLiveEngine(file);
}

async function tryEngine({ boot, messages, begin }: Approach): Promise<Client | undefined> {
  const client = await connectEngine(boot.folder, messages);
  try {
    if (!client) return undefined;
    const { protocol } = await client.call.hello();
    if (protocol !== PROTOCOL) throw new Error("That engine runs another version of pi-monitors.");
    await begin?.(client);
    return client;
  } catch (error) {
    client?.close();
    if (!(error instanceof EngineGone)) throw error;
    if (error instanceof EngineStuck) await killEngine(boot.folder);
    return undefined;
  }
}
