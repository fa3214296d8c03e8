import { lstatSync, readlinkSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { system } from "../process/system.ts";
import { ifGone } from "../system/file-identity.ts";

/** Linux gives up on a path after this many links, which is how a circle of them ends. */
const MOST_LINKS = 40;

/**
 * Tells when a path may have come to lead somewhere else. A watch on a folder hears nothing when a folder above it
 * is renamed or a link to it is changed, so every step of the way is watched.
 */
export class PathWatch {
  private readonly stoppers: (() => void)[] = [];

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
    try {
      this.stoppers.push(system.watchName(folder, name, { touched: this.onTouch, failed: this.onError }));
    } catch (error) {
      ifGone(undefined)(error);
    }
  }

  close(): void {
    for (const stop of this.stoppers.splice(0)) stop();
  }
}

function linkTarget(path: string): string | undefined {
  try {
    return lstatSync(path).isSymbolicLink() ? readlinkSync(path) : undefined;
  } catch (error) {
    return ifGone(undefined)(error);
  }
}
