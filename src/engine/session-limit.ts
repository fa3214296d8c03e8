import type { Owner } from "../monitors/owner.ts";
import { keptFilesOf } from "../registry/kept-file.ts";
import { checkRunningCount } from "../state/limits.ts";
import type { MonitorView } from "../state/views.ts";
import type { Engine } from "./engine.ts";

/**
 * Throws if a session has as many running monitors as it may, in this engine and in those whose kept monitors it has
 * adopted. With no `owner`, the limit is on the project's monitors that no Pi has.
 */
export function requireRoomInSession({ boot, monitors }: Engine, owner: Owner | undefined): void {
  const isCounted = (view: Pick<MonitorView, "phase" | "owner">): boolean =>
    view.phase.status === "running" && view.owner?.holder === owner?.holder;
  const otherFiles = boot.isSolitary ? [] : keptFilesOf(boot.project).filter(({ folder }) => folder !== boot.folder);
  const elsewhere = otherFiles.flatMap((file) => file.monitors.map(({ view }) => view));
  checkRunningCount([...monitors.all, ...elsewhere].filter(isCounted).length);
}
