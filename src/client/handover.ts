// What a session leaves for the next in the same Pi, across a reload or a switch. It lies in a global, since a reload
// may load other code, and since the home folder may not be writable. Another release may pick it up, so `listing`,
// `doorbell` and `close` keep their meaning for good.
import type { Server } from "node:net";
import type { LeaseStatus } from "../protocol/lease.ts";
import { type Listing, removeListing } from "../registry/listings.ts";
import { removeFolder } from "../system/private-folder.ts";
import { SECOND } from "../time/duration.ts";

const KEY = Symbol.for("pi-monitors.handovers");
/** If no one has come for it by then, the extension has been turned off. */
const PATIENCE_MS = 30 * SECOND;

export interface Handover {
  listing: Listing;
  doorbell: Server | undefined;
  leases: { folder: string; status: LeaseStatus | undefined }[];
  takesAlong?: boolean;
  /** Ends the leases that have not been taken up. */
  close(): void;
}

interface Waiting {
  handover: Handover;
  /** The session that it is for, in a reload. */
  sessionId: string | undefined;
  timer: NodeJS.Timeout;
}

export function leaveHandover(handover: Handover, sessionId?: string): void {
  const timer = setTimeout(() => discardHandover(takeHandover(sessionId)), PATIENCE_MS).unref();
  waiting().push({ handover, sessionId, timer });
}

/** With an id, what that session left before a reload. With none, what the last session left for the next. */
export function takeHandover(sessionId?: string): Handover | undefined {
  const index = waiting().findIndex((each) => each.sessionId === sessionId);
  const [taken] = index < 0 ? [] : waiting().splice(index, 1);
  clearTimeout(taken?.timer);
  return taken?.handover;
}

/** Its engines then stop what is not kept, as they do when Pi dies. */
export function discardHandover(handover: Handover | undefined): void {
  if (!handover) return;
  handover.doorbell?.close();
  handover.close();
  // An engine removes the folder itself.
  if (handover.leases.length === 0) removeFolder(handover.listing.folder);
  removeListing({ ...handover.listing, isThrowaway: false });
}

function waiting(): Waiting[] {
  const shared = globalThis as { [KEY]?: Waiting[] };
  shared[KEY] ??= [];
  return shared[KEY];
}
