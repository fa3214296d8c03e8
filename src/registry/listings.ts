// The open sessions, one small file each. They lie in the home folder, which is the same in every terminal, hook and
// cron job, and point to a private folder in the temporary one, which is not.
import { existsSync, rmSync, utimesSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { jsonIn, makePrivateFolder, namesIn, replaceFile, touchedAt } from "../system/files.ts";
import { loopsPath, ownPath } from "../system/paths.ts";
import { knock } from "./door.ts";
import { HEARTBEAT_MS, isHere, isPresent, type Presence } from "./presence.ts";

export const RING = "ring";
const POLL_MS = 50;

/** How an open session can be reached. Its presence is that of its Pi. */
export interface Listing extends Presence {
  id: string;
  /** What the user has called the session, if anything. */
  name?: string;
  cwd: string;
  /** The real path of `cwd`. */
  project: string;
  openedAt: number;
  /** False for a print or JSON run, which is reached only by its id, and adopts nothing. */
  isAttended: boolean;
  /** Its Pi draws on a terminal, which it can ring. */
  hasTerminal?: boolean;
  /** It can never be resumed, so its loops file goes when it closes. */
  isThrowaway: boolean;
  /** Holds its door, and its engine's sockets, journal and logs. It also names the session's leases. */
  folder: string;
  protocol: number;
}

export function doorbellIn(folder: string): string {
  return join(folder, "bell");
}

/** Has the session's Pi start its engine. */
export async function ringDoorbell(listing: Listing): Promise<void> {
  // After the temporary folder has been cleaned, a Pi makes its socket again at its next heartbeat.
  const deadline = performance.now() + 2 * HEARTBEAT_MS;
  while (isHere(listing) && !existsSync(listing.door) && performance.now() < deadline) await sleep(POLL_MS);
  await knock(listing.door, RING, "Pi does not answer. If it is suspended, bring it back with fg.");
}

export function publishListing(listing: Listing): void {
  makePrivateFolder(ownPath("open"));
  replaceFile(pathOf(listing), JSON.stringify(listing));
}

/** Also brings it back, if someone who could not reach its door has taken it for dead. */
export function touchListing(listing: Listing): void {
  if (touchedAt(pathOf(listing)) === undefined) publishListing(listing);
  else utimesSync(pathOf(listing), new Date(), new Date());
}

export function removeListing(listing: Listing): void {
  if (listing.isThrowaway) rmSync(loopsPath(listing.id), { force: true });
  if (touchedAt(pathOf(listing)) !== undefined) rmSync(pathOf(listing), { force: true });
}

/** Oldest first, whether or not their sessions live. */
export function allListings(): Listing[] {
  return namesIn(ownPath("open"))
    .filter((name) => name.endsWith(".json"))
    .map((name) => jsonIn(ownPath("open", name)) as Listing | undefined)
    .filter((listing): listing is Listing => typeof listing?.folder === "string" && typeof listing.door === "string")
    .sort(byAge);
}

export async function liveListings(listings = allListings()): Promise<Listing[]> {
  const verdicts = await Promise.all(listings.map((listing) => isPresent(listing, touchedAt(pathOf(listing)) ?? 0)));
  return listings.filter((_, index) => verdicts[index]);
}

/** Of the Pi processes that have one session open, the first has its loops. */
export async function earlierListing(own: Listing): Promise<Listing | undefined> {
  const earlier = allListings().filter(
    (other) => other.id === own.id && other.folder !== own.folder && byAge(other, own) < 0,
  );
  return (await liveListings(earlier))[0];
}

function byAge(a: Listing, b: Listing): number {
  return a.openedAt - b.openedAt || a.folder.localeCompare(b.folder);
}

function pathOf({ folder }: Listing): string {
  return ownPath("open", `${basename(folder)}.json`);
}
