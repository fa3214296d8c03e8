// libuv puts all of a process's watches into one FSEvents stream. That fails beyond 4,096 paths, and misses what happens
// while it is made anew for each watch that comes or goes. So there are as few as can be.
import { type FSWatcher, lstatSync, watch } from "node:fs";
import { basename, dirname, join } from "node:path";
import { identityOfFile, ifGone } from "../../system/file-identity.ts";
import type { FolderWatches, NameHearer, TreeHearer } from "../system-interface.ts";

const LOOK_AGAIN_MS = 500;

export function watchTree(root: string, { touched, failed }: TreeHearer): FolderWatches {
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

/** It looks again and again, since a watch on a folder as high as `/` would be sent every change on the disk. */
export function watchName(folder: string, name: string, { touched, failed }: NameHearer): () => void {
  const path = join(folder, name);
  let known = identityAt(path);
  const looking = setInterval(() => {
    try {
      const before = known;
      known = identityAt(path);
      if (known !== before) touched();
    } catch (error) {
      failed(error);
    }
  }, LOOK_AGAIN_MS);
  return () => clearInterval(looking);
}

function identityAt(path: string): string | undefined {
  try {
    return identityOfFile(lstatSync(path));
  } catch (error) {
    return ifGone(undefined)(error);
  }
}
