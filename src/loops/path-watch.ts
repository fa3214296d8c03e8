import { type FSWatcher, lstatSync, readlinkSync, watch } from "node:fs";
import { basename, isAbsolute, join } from "node:path";
import { ifGone } from "./tree-watch.ts";

/** Linux gives up on a path after this many links, which is how a circle of them ends. */
const MOST_LINKS = 40;

/**
 * Tells when a path may have come to lead somewhere else. A watch on a folder hears nothing when a folder above it
 * is renamed or a link to it is changed, so every step of the way is watched.
 */
export class PathWatch {
  private readonly watchers: FSWatcher[] = [];

  constructor(
    private readonly onTouch: () => void,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** Watches the way from the real `folder` along `path`, and returns where it leads, whether or not that exists. */
  follow(folder: string, path: string): string {
    const names = path.split("/");
    let reached = folder;
    let links = 0;
    for (let name = names.shift(); name !== undefined; name = names.shift()) {
      // The watch comes before the look, so that no change falls between them.
      if (!["", ".", ".."].includes(name)) this.expect(reached, name);
      const target = linkTarget(join(reached, name));
      if (target === undefined || ++links > MOST_LINKS) {
        reached = join(reached, name);
      } else {
        names.unshift(...target.split("/"));
        if (isAbsolute(target)) reached = "/";
      }
    }
    return reached;
  }

  /** Watches for one name to come or go in a folder. */
  expect(folder: string, name: string): void {
    // A folder reports its own removal under its own name, which matters if the one above cannot be watched.
    const names = [name, basename(folder)];
    try {
      const watcher = watch(folder, (_, touched) => touched && names.includes(touched) && this.onTouch());
      this.watchers.push(watcher.on("error", this.onError));
    } catch (error) {
      ifGone(undefined)(error);
    }
  }

  close(): void {
    for (const watcher of this.watchers.splice(0)) watcher.close();
  }
}

function linkTarget(path: string): string | undefined {
  try {
    return lstatSync(path).isSymbolicLink() ? readlinkSync(path) : undefined;
  } catch (error) {
    return ifGone(undefined)(error);
  }
}
