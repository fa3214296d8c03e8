// libuv puts all of a process's watches into one FSEvents stream. That fails beyond 4,096 paths, and misses what happens
// while it is made anew for each watch that comes or goes. So there are as few as can be.
import { type FSWatcher, lstatSync, type Stats, watch } from "node:fs";
import { basename, dirname, join } from "node:path";
import { identityOfFile, ifGone } from "../../system/file-identity.ts";
import type { FolderWatches, NameHearer, TreeHearer } from "../system-interface.ts";

const LOOK_AGAIN_MS = 500;

export function watchTree(root: string, hearer: TreeHearer, onlyName?: string): FolderWatches {
  if (onlyName !== undefined) return watchFile(root, onlyName, hearer);
  const { touched, failed } = hearer;
  const folders = new Set<string>();
  let watcher: FSWatcher | undefined;

  // A new folder is reported by itself, and its files are found when it is added.
  function hear(_event: string, pathInTree: string | null): void {
    if (!pathInTree) return;
    const path = join(root, pathInTree);
    if (folders.has(dirname(path))) touched(dirname(path), basename(path));
  }

  return {
    add(folder) {
      if (folder === root) watcher = watch(root, { recursive: true }, hear).on("error", failed);
      folders.add(folder);
    },
    remove(folder) {
      if (folder === root) watcher?.close();
      folders.delete(folder);
    },
  };
}

/** FSEvents tells of writes only when the file is closed, which a log may never be. */
function watchFile(folder: string, name: string, { touched, failed }: TreeHearer): FolderWatches {
  const hearer = { touched: () => touched(folder, name), failed };
  const contentOf = (stats: Stats): string => `${identityOfFile(stats)} ${stats.size} ${stats.mtimeMs}`;
  let stop: (() => void) | undefined;
  return {
    add(added) {
      if (added === folder) stop = poll(join(folder, name), contentOf, hearer);
    },
    remove(removed) {
      if (removed === folder) stop?.();
    },
  };
}

/** A watch on a folder as high as `/` would be sent every change on the disk. */
export function watchName(folder: string, name: string, hearer: NameHearer): () => void {
  return poll(join(folder, name), identityOfFile, hearer);
}

function poll(path: string, stampOf: (stats: Stats) => string, { touched, failed }: NameHearer): () => void {
  function look(): string | undefined {
    try {
      return stampOf(lstatSync(path));
    } catch (error) {
      return ifGone(undefined)(error);
    }
  }
  let known = look();
  const looking = setInterval(() => {
    try {
      const before = known;
      known = look();
      if (known !== before) touched();
    } catch (error) {
      failed(error);
    }
  }, LOOK_AGAIN_MS);
  return () => clearInterval(looking);
}
