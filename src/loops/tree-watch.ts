import { statSync } from "node:fs";
import { lstat, readdir } from "node:fs/promises";
import { join } from "node:path";
import { system } from "../process/system.ts";
import type { FolderWatches } from "../process/system-interface.ts";
import { identityOfFile, ifGone } from "../system/file-identity.ts";

export type Change = "added" | "changed" | "removed";

export interface Interest {
  folder(path: string): boolean;
  file(path: string): boolean;
  /** Present if that one file in the root is all that matters. */
  onlyName?: string;
}

/**
 * Watches a tree, and remembers only the names that matter. A general watcher keeps a record for each file: on 50,000
 * of them, hundreds of megabytes and a stall of a second.
 */
export class TreeWatch {
  private readonly folders = new Map<string, { identity: string; files: Set<string> }>();
  private readonly watches: FolderWatches;
  private touched = new Map<string, { folder: string; name: string }>();
  private isClosed = false;

  constructor(
    private readonly root: string,
    private readonly interest: Interest,
    private readonly onTouch: () => void,
    onError: (error: unknown) => void,
  ) {
    const hearer = { touched: this.touch.bind(this), failed: onError };
    this.watches = system.watchTree(root, hearer, interest.onlyName);
  }

  /** Resolves once the whole tree is watched, with the files that it found. */
  async open(): Promise<Map<string, Change>> {
    const found = new Map<string, Change>();
    await this.enter(this.root, found);
    return found;
  }

  files(): string[] {
    return [...this.folders].flatMap(([folder, { files }]) => [...files].map((name) => join(folder, name)));
  }

  /** What has become of the paths touched since the last call. A file that came and went in between is not there. */
  async collect(): Promise<Map<string, Change>> {
    const { touched } = this;
    this.touched = new Map();
    const changes = new Map<string, Change>();
    for (const [path, { folder, name }] of touched) {
      const stats = await lstat(path).catch(ifGone(undefined));
      const files = this.folders.get(folder)?.files;
      // A folder may be a new one of the same name, which the old watch does not cover.
      const known = this.folders.get(path);
      if (known && (!stats || identityOfFile(stats) !== known.identity)) this.leave(path, changes);
      if (stats?.isDirectory()) {
        if (files?.delete(name)) changes.set(path, "removed");
        if (this.interest.folder(path)) await this.enter(path, changes);
      } else if (stats && this.interest.file(path)) {
        if (!changes.has(path)) changes.set(path, files?.has(name) ? "changed" : "added");
        files?.add(name);
      } else if (!stats && files?.delete(name)) changes.set(path, "removed");
    }
    return changes;
  }

  close(): void {
    this.isClosed = true;
    for (const folder of this.folders.keys()) this.watches.remove(folder);
    this.folders.clear();
  }

  private async enter(folder: string, changes: Map<string, Change>): Promise<void> {
    if (this.isClosed || this.folders.has(folder)) return;
    const files = new Set<string>();
    try {
      const identity = identityOfFile(statSync(folder));
      // The watch comes before the listing, so that a file which comes meanwhile is in one of them.
      this.watches.add(folder);
      this.folders.set(folder, { identity, files });
    } catch (error) {
      return ifGone(undefined)(error);
    }
    for (const entry of await readdir(folder, { withFileTypes: true }).catch(ifGone([]))) {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) {
        if (this.interest.folder(path)) await this.enter(path, changes);
      } else if (this.interest.file(path)) {
        files.add(entry.name);
        changes.set(path, changes.has(path) ? "changed" : "added");
      }
    }
  }

  private leave(root: string, changes: Map<string, Change>): void {
    for (const [folder, { files }] of this.folders) {
      if (folder !== root && !folder.startsWith(`${root}/`)) continue;
      this.watches.remove(folder);
      this.folders.delete(folder);
      for (const name of files) changes.set(join(folder, name), "removed");
    }
  }

  private touch(folder: string, name: string): void {
    this.touched.set(join(folder, name), { folder, name });
    this.onTouch();
  }
}
