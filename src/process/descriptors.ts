import { closeSync, openSync } from "node:fs";
import { devNull } from "node:os";
import { hasCode } from "../system/errors.ts";

/** Kept free for clients, log readers, the loops file and the process table. A launch borrows a few for a moment. */
const RESERVE = 16;

export const OUT_OF_DESCRIPTORS =
  "Too few file descriptors are left under the limit on open files. Stop a monitor, or raise the limit (ulimit -n) and start Pi again.";

/** Throws unless `count` descriptors can be opened without touching the reserve. Only trying tells on every system. */
export function requireDescriptors(count: number): void {
  const opened: number[] = [];
  try {
    while (opened.length < count + RESERVE) opened.push(openSync(devNull, "r"));
  } catch (error) {
    throw isOutOfDescriptors(error) ? new Error(OUT_OF_DESCRIPTORS, { cause: error }) : error;
  } finally {
    for (const descriptor of opened) closeSync(descriptor);
  }
}

export function isOutOfDescriptors(error: unknown): boolean {
  return hasCode(error, "EMFILE", "ENFILE");
}

/** Gives `use` a child's stdio slots from 3 up, in which the null device covers each of `descriptors`. */
export function withMasked<T>(descriptors: number[], use: (slots: (number | "ignore")[]) => T): T {
  const highest = Math.max(2, ...descriptors);
  // For each slot above the descriptor that fills it, libuv makes one more copy in the child, which can pass the limit.
  const nothing = openNullAbove(highest);
  try {
    return use(
      Array.from({ length: highest - 2 }, (_, index) => (descriptors.includes(index + 3) ? nothing : "ignore")),
    );
  } finally {
    closeSync(nothing);
  }
}

function openNullAbove(floor: number): number {
  const tooLow: number[] = [];
  try {
    while (true) {
      const descriptor = openSync(devNull, "r");
      if (descriptor > floor) return descriptor;
      tooLow.push(descriptor);
    }
  } finally {
    for (const descriptor of tooLow) closeSync(descriptor);
  }
}
