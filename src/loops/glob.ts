import { lstatSync } from "node:fs";
import { join } from "node:path";
import picomatch from "picomatch";
import { ifGone } from "../system/file-identity.ts";

const CLOSERS: Record<string, string> = { "{": "}", "(": ")", "[": "]" };

/** What stands between two slashes of a glob. It is a name where that name exists, and otherwise a pattern. */
export class GlobPart {
  readonly isPattern: boolean;
  /** Whether it can stand for several folders, as `**` and `{a/b,c}` can. */
  readonly isDeep: boolean;
  private readonly fitsPattern: (name: string) => boolean;

  constructor(readonly text: string) {
    const options = { nonegate: true };
    this.isPattern = picomatch.scan(text, options).isGlob;
    this.isDeep = text.includes("/") || text.includes("**");
    // The second reading finds names among other pattern characters, as in `{(shop),(blog)}` and `[...slug].*`.
    const withPlainBrackets = text.replace(/\\.|[()[\]]/g, (found) => (found.length > 1 ? found : `\\${found}`));
    this.fitsPattern = picomatch([text, withPlainBrackets], options);
  }

  /** The name that it stands for in this folder, if it is no pattern there. */
  nameIn(folder: string): string | undefined {
    if (this.isNameIn(folder)) return this.text;
    return this.isPattern ? undefined : this.text.replace(/\\(.)/g, "$1");
  }

  fits(folder: string, name: string): boolean {
    return name === this.text || (this.fitsPattern(name) && !(this.isPattern && this.isNameIn(folder)));
  }

  private isNameIn(folder: string): boolean {
    // A shell leaves a file called `*.log` when the pattern fits nothing, and that must not blind a loop.
    if (this.text.includes("*")) return false;
    try {
      return lstatSync(join(folder, this.text), { throwIfNoEntry: false }) !== undefined;
    } catch (error) {
      return ifGone(false)(error);
    }
  }
}

/** Splits at each slash that is not inside a pair of brackets. */
export function splitGlob(glob: string): GlobPart[] {
  const texts: string[] = [];
  let from = 0;
  for (let at = 0; at <= glob.length; at++) {
    if (at < glob.length && glob[at] !== "/") {
      at = endOfToken(glob, at);
      continue;
    }
    const text = glob.slice(from, at);
    const isRepeat = text === "**" && texts.at(-1) === "**";
    if (text !== "" && text !== "." && !isRepeat) texts.push(text);
    from = at + 1;
  }
  return texts.map((text) => new GlobPart(text));
}

/** Whether the path that `names` spell below `folder` fits. A folder fits if something inside it could. */
export function fitsGlob(parts: GlobPart[], folder: string, names: string[], kind: "file" | "folder"): boolean {
  const [part, ...later] = parts;
  const [name, ...deeper] = names;
  if (name === undefined) return kind === "file" ? part === undefined : part !== undefined;
  if (part === undefined) return false;
  if (part.text === "**") {
    if (fitsGlob(later, folder, names, kind)) return true;
    if (name.startsWith(".")) return false;
    return (later.length === 0 && deeper.length === 0) || fitsGlob(parts, join(folder, name), deeper, kind);
  }
  if (part.isDeep && kind === "folder") return true;
  const mostNames = part.isDeep ? names.length : 1;
  for (let count = 1; count <= mostNames; count++) {
    const taken = names.slice(0, count).join("/");
    if (part.fits(folder, taken) && fitsGlob(later, join(folder, taken), names.slice(count), kind)) return true;
  }
  return false;
}

/** The last character of the escape or pair of brackets that begins at `start`, or else `start` itself. */
function endOfToken(glob: string, start: number): number {
  const opener = glob.charAt(start);
  if (opener === "\\") return Math.min(start + 1, glob.length - 1);
  const closer = CLOSERS[opener];
  let depth = 0;
  for (let at = start; closer !== undefined && at < glob.length; at++) {
    if (glob[at] === "\\") at++;
    else if (glob[at] === opener) depth++;
    else if (glob[at] === closer && --depth === 0) return at;
  }
  return start;
}
