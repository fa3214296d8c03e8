// Which projects a verb may act on from a folder. All paths here are real paths.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { realPath } from "../system/paths.ts";

/** In a worktree or a submodule, `.git` is a file. */
const REPOSITORY_MARKERS = [".git", ".hg", ".jj"];

/** Whether `inner` is `outer`, or lies below it with neither the home folder nor the root of a repository in the way. */
export function belongsTo(inner: string, outer: string): boolean {
  if (inner === outer) return true;
  const folders = selfAndAncestors(inner);
  const depth = folders.indexOf(outer);
  if (depth === -1 || isHomeOrAbove(outer)) return false;
  // A folder that has been deleted may have been a worktree, and nothing is left to tell.
  return existsSync(inner) && !folders.slice(0, depth).some(isRepositoryRoot);
}

/** Where the home folder is reached through a link, the folders above the link count as well as those above its target. */
export function isHomeOrAbove(folder: string): boolean {
  const aboveLink = selfAndAncestors(resolve(homedir())).map(realPath);
  return aboveLink.flatMap(selfAndAncestors).includes(folder);
}

/** The disk is asked and not git, which takes longer than all the rest of a verb, and would obey a hook's `GIT_DIR`. */
function isRepositoryRoot(folder: string): boolean {
  const has = (name: string): boolean => existsSync(join(folder, name));
  if (REPOSITORY_MARKERS.some(has)) return true;
  // Git runs the hooks of a push in its own folder: a bare repository, or that of a submodule or worktree under `.git`.
  const isGitFolder = has("HEAD") && (has("objects") || has("commondir"));
  return isGitFolder && basename(folder) !== ".git";
}

/** The nearest comes first. */
function selfAndAncestors(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder ? [folder] : [folder, ...selfAndAncestors(parent)];
}
