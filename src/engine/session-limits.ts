// A session's limits cover its own engine and those whose kept monitors it has adopted. With no Pi open, they cover the
// project's monitors that no session has.
import type { Owner } from "../monitors/owner.ts";
import type { Supervisor } from "../monitors/supervisor.ts";
import type { Boot } from "../protocol/boot.ts";
import { type KeptFile, keptFilesOf } from "../registry/kept-file.ts";
import { checkRunningCount } from "../state/limits.ts";
import type { MonitorView } from "../state/views.ts";

/** Throws if the session has as many running monitors as it may. */
export function requireRoomInSession(
  { boot, monitors }: { boot: Boot; monitors: Supervisor },
  owner: Owner | undefined,
): void {
  const isCounted = (monitor: Pick<MonitorView, "phase" | "owner">): boolean =>
    monitor.phase.status === "running" && monitor.owner?.holder === owner?.holder;
  const elsewhere = otherKeptFiles(boot).flatMap((file) => file.monitors.map(({ view }) => view));
  checkRunningCount([...monitors.all, ...elsewhere].filter(isCounted).length);
}

/** The folders of the other engines that hold logs of the sessions which this engine's monitors belong to. */
export function foldersOfSameSession(boot: Boot, monitors: Supervisor): string[] {
  // A session is known by the folder of its own engine.
  const holders = new Set(monitors.all.map(({ owner }) => owner?.holder));
  const adopted = otherKeptFiles(boot).filter((file) =>
    file.monitors.some(({ view }) => holders.has(view.owner?.holder)),
  );
  const folders = new Set([...holders, ...adopted.map(({ folder }) => folder)]);
  return [...folders].filter((folder): folder is string => folder !== undefined && folder !== boot.folder);
}

function otherKeptFiles({ isSolitary, project, folder }: Boot): KeptFile[] {
  return isSolitary ? [] : keptFilesOf(project).filter((file) => file.folder !== folder);
}
