// libuv reads every channel that is ready in each turn of the event loop. With a hundred floods a turn then takes 100 ms,
// and a wake needs a dozen turns. So floods share a small part of each turn, and the others wait for theirs.
import type { Readable } from "node:stream";

const READING_MS_PER_TURN = 2;
/** A terminal gives just under 4 KB at a time. */
const FULL_READ_BYTES = 4000;
/** A channel is flooding once it has given this much in full reads alone. A stack trace is less. */
const FLOOD_BYTES = 64 * 1024;

/** The paused readers, the one that has waited longest first. */
const waiting = new Set<Readable>();
const bytesInFullReads = new WeakMap<Readable, number>();
const exempt = new WeakSet<Readable>();
let justResumed: Readable | undefined;
let firstReadAt: number | undefined;
let isEndPlanned = false;

/** Call this after each read has been dealt with. */
export function shareTurn(reader: Readable, bytesRead: number): void {
  firstReadAt ??= performance.now();
  planEndOfTurn();
  const bytes = bytesRead < FULL_READ_BYTES ? 0 : (bytesInFullReads.get(reader) ?? 0) + bytesRead;
  bytesInFullReads.set(reader, bytes);
  if (bytes < FLOOD_BYTES || exempt.has(reader)) return;
  const mustWait = waiting.size > 0 || performance.now() - firstReadAt >= READING_MS_PER_TURN;
  if (mustWait) waiting.add(reader.pause());
}

/** Whether a silence on one of these is our doing. */
export function isWaitingForTurn(readers: Readable[]): boolean {
  return readers.some((reader) => waiting.has(reader) || reader === justResumed);
}

/** Their command has exited, so a silence must mean that nothing is left to read. */
export function stopSharingTurns(readers: Readable[]): void {
  for (const reader of readers) {
    exempt.add(reader);
    if (waiting.delete(reader)) reader.resume();
  }
}

function planEndOfTurn(): void {
  if (!isEndPlanned) setImmediate(endTurn);
  isEndPlanned = true;
}

function endTurn(): void {
  isEndPlanned = false;
  firstReadAt = undefined;
  justResumed = waiting.values().next().value;
  if (!justResumed) return;
  waiting.delete(justResumed);
  justResumed.resume();
  planEndOfTurn();
}
