import { lstatSync } from "node:fs";
import { join } from "node:path";
import { namesIn } from "../system/files.ts";

const LOG = /\.log(?:\.new)?$/;
/** Listing the folders means reading thousands of names in the temporary folder, or the files of other engines. */
const LISTING_LIFE_MS = 1000;

/** The logs of other engines, which share some limit with ours. */
export class Neighbours {
  private folders: string[] = [];
  private listedAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly listFolders: () => string[]) {}

  /** The bytes that each one's logs take. */
  sizes(): number[] {
    if (performance.now() - this.listedAt >= LISTING_LIFE_MS) {
      this.folders = this.listFolders();
      this.listedAt = performance.now();
    }
    return this.folders.map(logBytesIn);
  }
}

function logBytesIn(folder: string): number {
  const logs = namesIn(folder).filter((name) => LOG.test(name));
  return logs.reduce((sum, name) => sum + (lstatSync(join(folder, name), { throwIfNoEntry: false })?.size ?? 0), 0);
}
