// Linux watches one folder at a time. Node's recursive watch would add one for each file as well.
import { type FSWatcher, watch } from "node:fs";
import { basename } from "node:path";
import type { FolderWatches, NameHearer, TreeHearer } from "../system-interface.ts";

export function watchTree(_root: string, { touched, failed }: TreeHearer): FolderWatches {
  const watchers = new Map<string, FSWatcher>();
  return {
    add(folder) {
      watchers.set(folder, watch(folder, (_, name) => name && touched(folder, name)).on("error", failed));
    },
    remove(folder) {
      watchers.get(folder)?.close();
      watchers.delete(folder);
    },
  };
}

export function watchName(folder: string, name: string, { touched, failed }: NameHearer): () => void {
  // A folder reports its own removal under its own name, which matters if the one above cannot be watched.
  const names = [name, basename(folder)];
  const watcher = watch(folder, (_, each) => each && names.includes(each) && touched()).on("error", failed);
  return () => watcher.close();
}
