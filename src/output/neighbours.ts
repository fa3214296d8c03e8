import { lstatSync } from "node:fs";
import { join } from "node:path";
import { namesIn } from "../system/files.ts";
import { foldersBeside } from "../system/private-folder.ts";

const LOG = /\.log(?:\.new)?$/;
/** The temporary folder can hold thousands of names. */
const LISTING_LIFE_MS = 1000;

/** The other engines' logs on the same disk, which share its free space with ours. */
export class Neighbours {
  private folders: string[] = [];
  private listedAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly folder: string) {}

  /** The bytes that each one's logs take. */
  sizes(): number[] {
    if (performance.now() - this.listedAt >= LISTING_LIFE_MS) {
      this.folders = foldersBeside(this.folder);
      this.listedAt = performance.now();
    }
    return this.folders.map(logBytesIn);
  }
}

function logBytesIn(folder: string): number {
  const logs = namesIn(folder).filter((name) => LOG.test(name));
  return logs.reduce((sum, name) => sum + (lstatSync(join(folder, name), { throwIfNoEntry: false })?.size ?? 0), 0);
}
