import { reapGroups } from "../process/groups.ts";
import {
  allKeptFiles,
  hasLiveEngine,
  readKeptFile,
  removeAbandonedKeptFolders,
  removeKeptFolder,
  unexpiredIn,
} from "../registry/kept-file.ts";
import { allListings, type Listing, liveListings, removeListing } from "../registry/listings.ts";
import { holderOf } from "../registry/lock.ts";
import { isHere } from "../registry/presence.ts";
import { isPrivate, removeFolder } from "../system/private-folder.ts";
import { EngineStuck } from "./client.ts";
import { connectEngine, killEngine } from "./reach.ts";

/** Clears what no process is left to clear: sessions whose Pi and engine were both killed, and expired kept monitors. */
export async function sweep(now = Date.now()): Promise<void> {
  const listings = allListings();
  const live = await liveListings(listings);
  for (const listing of listings.filter((each) => !live.includes(each))) await clearSession(listing);
  for (const file of allKeptFiles()) {
    if (unexpiredIn(file, now).length > 0 || live.some(({ folder }) => folder === file.folder)) continue;
    if (!(await hasLiveEngine(file)) && (await clearFolder(file.folder))) removeKeptFolder(file);
  }
  removeAbandonedKeptFolders(now);
}

/** Ends the commands of a folder that has no engine. Its journal and logs stay. */
export async function reapIfAbandoned(folder: string): Promise<boolean> {
  if (await holderOf(folder)) return false;
  if (isPrivate(folder)) await reapGroups(folder);
  return true;
}

async function clearSession(listing: Listing): Promise<void> {
  if (await isEngineAtWork(listing.folder)) return;
  // With kept monitors, the journal waits for an engine that tells the project what became of them.
  const isCleared = readKeptFile(listing) ? await reapIfAbandoned(listing.folder) : await clearFolder(listing.folder);
  if (isCleared) removeListing(listing);
}

async function clearFolder(folder: string): Promise<boolean> {
  const isAbandoned = await reapIfAbandoned(folder);
  if (isAbandoned) removeFolder(folder);
  return isAbandoned;
}

/** One that has outlived its Pi because it is stuck is ended. */
async function isEngineAtWork(folder: string): Promise<boolean> {
  const holder = await holderOf(folder);
  if (!holder) return false;
  const client = await connectEngine(folder);
  const [answer] = await Promise.allSettled([client?.call.hello()]);
  client?.close();
  if (answer.status === "fulfilled" || !(answer.reason instanceof EngineStuck) || !isHere(holder)) return true;
  await killEngine(folder);
  return false;
}
