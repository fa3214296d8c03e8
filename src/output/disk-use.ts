import { closeSync, ftruncate, ftruncateSync } from "node:fs";

/** Freeing this much takes a few milliseconds. */
const FREE_STEP_BYTES = 8 * 1024 * 1024;

interface Discard {
  fd: number;
  size: number;
  onError(error: unknown): void;
}

/**
 * Counts what logs take on the disk, with their drafts and their deleted files. A large file is freed by shortening
 * it in steps: its last close would take too long to wait for, and a reader can put that off for ever.
 */
export class DiskUse {
  bytes = 0;
  /** Above this, a write waits until as much has been freed. */
  ceiling = Number.POSITIVE_INFINITY;
  private readonly discards: Discard[] = [];

  makeRoom(bytes: number): void {
    this.freeNow(Math.min(bytes, this.bytes + bytes - this.ceiling));
  }

  /** Frees this much of the deleted files, or all if they hold less. */
  freeNow(bytes: number): void {
    let wanted = bytes;
    for (const discard of this.discards) {
      if (wanted <= 0) return;
      const size = Math.max(discard.size - wanted, 0);
      wanted -= discard.size - size;
      try {
        ftruncateSync(discard.fd, size);
        this.shrink(discard, size);
      } catch (error) {
        discard.onError(error);
      }
    }
  }

  /** Takes over the descriptor of a deleted file, whose size has been counted. */
  discard(fd: number, size: number, onError: (error: unknown) => void): void {
    const discard = { fd, size, onError };
    if (size <= FREE_STEP_BYTES) this.close(discard);
    else if (this.discards.push(discard) === 1) this.freeInBackground();
  }

  private freeInBackground(): void {
    const [discard] = this.discards;
    if (!discard) return;
    const size = Math.max(discard.size - FREE_STEP_BYTES, 0);
    ftruncate(discard.fd, size, (error) => {
      if (error) discard.onError(error);
      else this.shrink(discard, size);
      if (error || size === 0) {
        this.discards.shift();
        this.close(discard);
      }
      this.freeInBackground();
    });
  }

  private close(discard: Discard): void {
    this.shrink(discard, 0);
    try {
      closeSync(discard.fd);
    } catch (error) {
      discard.onError(error);
    }
  }

  private shrink(discard: Discard, size: number): void {
    const freed = Math.max(discard.size - size, 0);
    discard.size -= freed;
    this.bytes -= freed;
  }
}
