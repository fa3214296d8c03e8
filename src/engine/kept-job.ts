import type { MonitorSpec } from "../monitors/spec.ts";
import { findOrCreate } from "../registry/find-or-create.ts";
import type { MonitorView } from "../state/views.ts";
import { projectPath } from "../system/paths.ts";
import type { Engine } from "./engine.ts";

/**
 * Calls `start`, unless a kept monitor of the project is doing the same job, which is then returned as `twin`. The
 * project's engines take turns here, so that two Pi processes which start the same server get one.
 */
export function startUnlessRunning<T>(
  engine: Engine,
  spec: MonitorSpec,
  start: () => Promise<T>,
): Promise<{ twin: MonitorView } | { started: T }> {
  return findOrCreate<{ twin: MonitorView } | { started: T }>(
    projectPath(engine.boot.project, "starting"),
    engine.parts.presence,
    async () => {
      const twin = await engine.keeper.findTwin(spec);
      return twin && { twin };
    },
    async () => {
      const started = await start();
      engine.leases.placeKept();
      // The next engine to get the lock looks for the monitor in the kept file.
      engine.save();
      return { started };
    },
  );
}
