import { statSync } from "node:fs";
import { lstat } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { identityOfFile, ifGone } from "../system/file-identity.ts";
import { fitsGlob, type GlobPart, splitGlob } from "./glob.ts";
import { PathWatch } from "./path-watch.ts";
import { type Change, type Interest, TreeWatch } from "./tree-watch.ts";

const SKIPPED_FOLDERS = new Set([".git", "node_modules"]);

/** Where a glob's fixed start leads at one moment. */
interface Place {
  /** The fixed start, with its links. */
  written: string;
  real: string;
  /** The folder whose tree is watched. */
  root: string;
  rootIdentity: string | undefined;
}

/** Watches the files that fit a glob, wherever its fixed start leads now. */
export class GlobWatch {
  /** It only grows, so a part that has named a folder does not turn into a pattern while that is being made anew. */
  private fixedStart: string;
  private readonly parts: GlobPart[];
  private way: PathWatch | undefined;
  private watched: { place: Place; tree: TreeWatch } | undefined;
  private mayHaveMoved = true;
  private isClosed = false;

  constructor(
    glob: string,
    cwd: string,
    private readonly onTouch: () => void,
    private readonly onError: (error: unknown) => void,
  ) {
    this.fixedStart = isAbsolute(glob) ? "/" : cwd;
    this.parts = splitGlob(glob);
    if (/^~(\/|$)/.test(glob)) {
      this.fixedStart = homedir();
      this.parts.shift();
    }
  }

  /** Resolves once all that fits is watched. */
  async open(): Promise<void> {
    await this.collect();
  }

  /** What has become of the files since the last call. */
  async collect(): Promise<Map<string, Change>> {
    if (this.isClosed) return new Map();
    const before = this.watched;
    // On macOS the files of a new root are heard of before the root itself is.
    const hasSameRoot = before && identityOfFolder(before.place.root) === before.place.rootIdentity;
    if (hasSameRoot && !this.mayHaveMoved) return before.tree.collect();
    const place = this.locate();
    if (before && isSamePlace(before.place, place)) return before.tree.collect();

    const known = before?.tree.files() ?? [];
    before?.tree.close();
    const tree = new TreeWatch(place.root, interestIn(place, [...this.parts]), this.onTouch, this.onError);
    this.watched = { place, tree };
    const changes = await tree.open();
    if (before) await noteFormerFiles(known, before.place, changes);
    return changes;
  }

  close(): void {
    this.isClosed = true;
    this.way?.close();
    this.watched?.tree.close();
  }

  private locate(): Place {
    const formerWay = this.way;
    this.mayHaveMoved = false;
    this.way = new PathWatch(() => {
      this.mayHaveMoved = true;
      this.onTouch();
    }, this.onError);
    try {
      const real = this.followFixedStart(this.way);
      const isFile = this.parts.length === 0 && identityOfFolder(real) === undefined;
      const root = isFile ? dirname(real) : real;
      return { written: this.fixedStart, real, root, rootIdentity: identityOfFolder(root) };
    } finally {
      formerWay?.close();
    }
  }

  /** Adds to the fixed start each part that is a name by now, and returns its real path. */
  private followFixedStart(way: PathWatch): string {
    let real = way.follow("/", this.fixedStart);
    for (let [part] = this.parts; part; [part] = this.parts) {
      way.expect(real, part.text);
      const name = part.nameIn(real);
      if (name === undefined) break;
      this.parts.shift();
      this.fixedStart = resolve(this.fixedStart, name);
      real = name === ".." ? way.follow("/", this.fixedStart) : way.follow(real, name);
    }
    return real;
  }
}

function interestIn({ real: base, root }: Place, parts: GlobPart[]): Interest {
  const prefix = join(base, "/");
  // A plain path means that file, or all that is in that folder.
  const isPlain = parts.length === 0;
  const fits = (path: string, kind: "file" | "folder"): boolean =>
    path.startsWith(prefix) && (isPlain || fitsGlob(parts, base, path.slice(prefix.length).split("/"), kind));
  return {
    folder: (path) => !SKIPPED_FOLDERS.has(basename(path)) && fits(path, "folder"),
    file: (path) => (path === base ? isPlain : fits(path, "file")),
    onlyName: base === root ? undefined : basename(base),
  };
}

/** Completes the listing of a new place with what has become of the files of the former one. */
async function noteFormerFiles(files: string[], former: Place, changes: Map<string, Change>): Promise<void> {
  const exists = async (path: string): Promise<boolean> => (await lstat(path).catch(ifGone(undefined))) !== undefined;
  for (const path of files) {
    const written = join(former.written, relative(former.real, path));
    if (changes.has(path)) changes.set(path, "changed");
    else if (!(await exists(path))) changes.set(path, "removed");
    // The file is still there, but the link that led to it no longer does.
    else if (!(await exists(written))) changes.set(written, "removed");
  }
}

function isSamePlace(a: Place, b: Place): boolean {
  return a.written === b.written && a.real === b.real && a.root === b.root && a.rootIdentity === b.rootIdentity;
}

function identityOfFolder(path: string): string | undefined {
  try {
    const stats = statSync(path);
    return stats.isDirectory() ? identityOfFile(stats) : undefined;
  } catch (error) {
    return ifGone(undefined)(error);
  }
}
