// libuv reads each ready channel up to 32 times in one turn of the event loop. With a hundred floods that takes seconds,
// and a wake needs a dozen turns. So floods share a small part of each turn, and the others wait for theirs.
import type { Readable } from "node:stream";

const READING_MS_PER_TURN = 2;
/** A command that prints less at a time is keeping nobody waiting. A terminal gives just under 4 KB. */
const FLOOD_BYTES = 4000;

/** The paused readers, the one that has waited longest first. */
const waiting = new Set<Readable>();
const exempt = new WeakSet<Readable>();
let firstReadAt: number | undefined;
let isEndPlanned = false;

/** Call this after each read has been dealt with. */
export function shareTurn(reader: Readable, bytesRead: number): void {
  firstReadAt ??= performance.now();
  planEndOfTurn();
  if (bytesRead < FLOOD_BYTES || exempt.has(reader)) return;
  const mustWait = waiting.size > 0 || performance.now() - firstReadAt >= READING_MS_PER_TURN;
  if (mustWait) waiting.add(reader.pause());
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
  const [next] = waiting;
  if (next) waiting.delete(next.resume());
  if (waiting.size > 0) planEndOfTurn();
}
