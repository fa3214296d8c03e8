// What an engine with kept monitors leaves in the home folder. It is a stored format: with it, any later release can
// list those monitors, read their logs, and stop them by sending "stop ID" to the engine's door.
import { rmSync, utimesSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { SavedMonitor } from "../monitors/saved-monitor.ts";
import { KEPT_MS } from "../state/limits.ts";
import { debug } from "../system/debug.ts";
import { jsonIn, makePrivateFolder, namesIn, replaceFile, touchedAt } from "../system/files.ts";
import { ownPath, projectPath } from "../system/paths.ts";
import { isPresent, type Presence } from "./presence.ts";

const VERSION = 1;
const NAME = "kept.json";

export interface KeptFile {
  project: string;
  /** The engine's private folder. */
  folder: string;
  protocol: number;
  /** Absent once the engine has left in good order, as nothing ran any more. */
  engine?: Presence;
  /** Present if the engine belongs to no Pi. A caller with the same fingerprint may give it new kept commands. */
  fingerprint?: string;
  monitors: SavedMonitor[];
  /** Its monitors that are not kept. */
  otherIds: string[];
}

/** Where the file lies, and the logs of finished monitors with it. */
export function keptFolder({ project, folder }: Pick<KeptFile, "project" | "folder">): string {
  return projectPath(project, "kept", basename(folder));
}

export function writeKeptFile(file: KeptFile): void {
  makePrivateFolder(keptFolder(file));
  replaceFile(pathOf(file), JSON.stringify({ version: VERSION, ...file }));
}

export function touchKeptFile(file: Pick<KeptFile, "project" | "folder">): void {
  utimesSync(pathOf(file), new Date(), new Date());
}

export function removeKeptFolder(file: Pick<KeptFile, "project" | "folder">): void {
  rmSync(keptFolder(file), { recursive: true, force: true });
}

export function readKeptFile(where: Pick<KeptFile, "project" | "folder">): KeptFile | undefined {
  return read(pathOf(where));
}

export function keptFilesOf(project: string): KeptFile[] {
  return keptPathsOf(project).flatMap((path) => read(path) ?? []);
}

/** Changes whenever one of the project's kept files is written or touched. */
export function keptStamp(project: string): string {
  return keptPathsOf(project).map(touchedAt).join();
}

export function allKeptFiles(): KeptFile[] {
  return allKeptPaths().flatMap((path) => read(path) ?? []);
}

export async function hasLiveEngine(file: KeptFile): Promise<boolean> {
  return file.engine !== undefined && isPresent(file.engine, touchedAt(pathOf(file)) ?? 0);
}

/** Its monitors that have not been finished for too long. */
export function unexpiredIn({ monitors }: KeptFile, now: number): SavedMonitor[] {
  return monitors.filter(({ view: { phase } }) => phase.status === "running" || now - phase.endedAt < KEPT_MS);
}

/** Removes what no one has touched for longer than anything is kept, be it whole, damaged or from a later release. */
export function removeAbandonedKeptFolders(now: number): void {
  for (const path of allKeptPaths()) {
    const lastSign = touchedAt(path) ?? touchedAt(dirname(path)) ?? now;
    if (now - lastSign > 2 * KEPT_MS) rmSync(dirname(path), { recursive: true, force: true });
  }
}

function allKeptPaths(): string[] {
  return namesIn(ownPath("projects")).flatMap((name) => keptPathsIn(ownPath("projects", name, "kept")));
}

function keptPathsOf(project: string): string[] {
  return keptPathsIn(projectPath(project, "kept"));
}

function keptPathsIn(folder: string): string[] {
  return namesIn(folder).map((name) => join(folder, name, NAME));
}

function read(path: string): KeptFile | undefined {
  const content = jsonIn(path) as (KeptFile & { version: unknown }) | undefined;
  if (content?.version === VERSION && isWhole(content)) return content;
  if (content !== undefined) debug(`${path} is not in a format that this release knows`);
  return undefined;
}

function isWhole({ project, folder, monitors, otherIds }: KeptFile): boolean {
  const hasPaths = typeof project === "string" && typeof folder === "string";
  if (!hasPaths || !Array.isArray(otherIds) || !Array.isArray(monitors)) return false;
  return monitors.every((saved) => saved?.view?.phase && saved.view.log && saved.spec && saved.outbox);
}

function pathOf(file: Pick<KeptFile, "project" | "folder">): string {
  return join(keptFolder(file), NAME);
}
