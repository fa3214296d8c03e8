import { once } from "node:events";
import {
  LISTED_BYTES,
  LISTED_LINE_LENGTH,
  LISTED_LINES,
  type ListedMonitor,
  monitorList,
} from "../agent/monitor-list.ts";
import { monitorOutput, type Readable } from "../agent/monitor-output.ts";
import type { Monitor } from "../monitors/monitor.ts";
import { tryToLookUpPorts } from "../monitors/serving.ts";
import { waitAsWished } from "../monitors/waiting.ts";
import { searchLog } from "../output/search.ts";
import type { Local, ViewCalls } from "../protocol/calls.ts";
import { cut } from "../text/text.ts";
import { whileStarting } from "./await-ready.ts";
import type { Caller } from "./caller.ts";
import type { Engine } from "./engine.ts";
import type { Lease } from "./lease.ts";
import type { Viewers } from "./viewers.ts";

export function viewCalls(engine: Engine, viewers: Viewers, caller: Caller): Local<ViewCalls> {
  return {
    async snapshot(holder) {
      await tryToLookUpPorts(engine.monitors.listed);
      return engine.snapshot(holder);
    },
    watch: (isInSight, holder) => viewers.watch(caller, isInSight, holder),
    async listMonitors() {
      await tryToLookUpPorts(engine.monitors.listed);
      const listed = engine.monitors.listed.map((monitor) => ({
        view: monitor.view(),
        lastLines: monitor.tail(LISTED_LINES, LISTED_BYTES).lines.map((line) => cut(line, LISTED_LINE_LENGTH)),
      }));
      if (caller.lease) markListed(engine, listed, caller.lease);
      return listed;
    },
    readOutput: (id, request, ticket) =>
      caller.cancellable(ticket, (signal) =>
        monitorOutput(readableBy(caller, engine.monitor(id)), request, engine.clock, signal),
      ),
    awaitMonitor: (id, beyond = Number.POSITIVE_INFINITY) =>
      caller.cancellable(undefined, async (signal) => {
        const monitor = engine.monitor(id);
        const hasNothingNew = (): boolean => monitor.isRunning && monitor.log.view().end <= beyond;
        while (monitor.isBetweenRuns || hasNothingNew()) await once(monitor, "moved", { signal });
        return monitor.view();
      }),
    waitFor: (id, wish) =>
      caller.cancellable(undefined, (signal) =>
        waitAsWished(readableBy(caller, engine.monitor(id)), wish, engine.clock, signal),
      ),
    awaitStart: (id) =>
      caller.cancellable(undefined, async (signal) => {
        const monitor = engine.monitor(id);
        await whileStarting(monitor, Number.POSITIVE_INFINITY, engine.clock, signal);
        await tryToLookUpPorts([monitor]);
        return monitor.view();
      }),
    searchLog: (id, search, ticket) =>
      caller.cancellable(ticket, (signal) => searchLog(engine.monitor(id).log.view(), search, signal)),
    showMonitor: (id) => engine.monitors.show(caller, id),
  };
}

/** Only its owner's reading uses up a monitor's news. */
export function readableBy(caller: Caller, monitor: Monitor): Readable {
  const isOwner = caller.lease !== undefined && monitor.owner === caller.lease;
  return {
    view: () => monitor.view(),
    tail: (count, maxBytes) => monitor.tail(count, maxBytes),
    isBetweenRuns: () => monitor.isBetweenRuns,
    onMove: (listener) => monitor.onMove(listener),
    reading: isOwner ? monitor.outbox.reading : undefined,
    pendingCause: () => (isOwner && !monitor.outbox.hasEndFor(caller.lease?.sessionId) ? undefined : monitor.cause),
    markRead: isOwner ? (isKnown) => monitor.markRead(isKnown) : undefined,
  };
}

/** A long list has no room for every line, so only those in its text count as shown. */
function markListed(engine: Engine, listed: ListedMonitor[], lease: Lease): void {
  const shown = new Set(monitorList(listed, lease.holder, engine.clock.now()).split("\n"));
  for (const { view, lastLines } of listed) {
    const { owner, outbox } = engine.monitor(view.id);
    const lines = lastLines.filter((line) => shown.has(line));
    if (owner === lease) outbox.reading.met(lines, view.log.end);
  }
}
