import { once } from "node:events";
import { LISTED_BYTES, LISTED_LINE_LENGTH, LISTED_LINES } from "../agent/monitor-list.ts";
import type { Monitor } from "../monitors/monitor.ts";
import { type Readable, readOutput } from "../monitors/read-output.ts";
import { tryToLookUpPorts } from "../monitors/serving.ts";
import { waitAsWished } from "../monitors/waiting.ts";
import { searchLog } from "../output/search.ts";
import type { Local, ViewCalls } from "../protocol/calls.ts";
import { cut } from "../text/text.ts";
import { awaitStart } from "./await-ready.ts";
import type { Caller } from "./caller.ts";
import { visibleTo } from "./control-calls.ts";
import type { Engine } from "./engine.ts";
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
      return engine.monitors.listed.map((monitor) => ({
        view: monitor.view(),
        lastLines: monitor.tail(LISTED_LINES, LISTED_BYTES).lines.map((line) => cut(line, LISTED_LINE_LENGTH)),
      }));
    },
    readOutput: (id, request, ticket) =>
      caller.cancellable(ticket, (signal) =>
        readOutput(readableBy(caller, engine.monitor(id)), request, engine.clock, signal),
      ),
    awaitMonitor: (id, beyond = Number.POSITIVE_INFINITY) =>
      caller.cancellable(undefined, async (signal) => {
        const monitor = visibleTo(caller, engine.monitor(id));
        const hasNothingNew = (): boolean => monitor.isRunning && monitor.log.view().end <= beyond;
        while (monitor.isBetweenRuns || hasNothingNew()) await once(monitor, "moved", { signal });
        return monitor.view();
      }),
    waitFor: (id, wish) =>
      caller.cancellable(undefined, (signal) =>
        waitAsWished(readableBy(caller, engine.monitor(id)), wish, engine.clock, signal),
      ),
    awaitStart: (id, limitMs = Number.POSITIVE_INFINITY) =>
      caller.cancellable(undefined, (signal) => awaitStart(engine.monitor(id), limitMs, engine.clock, signal)),
    searchLog: (id, search, ticket) =>
      caller.cancellable(ticket, (signal) => searchLog(engine.monitor(id).log.view(), search, signal)),
    showMonitor: (id) => engine.monitors.show(caller, id),
  };
}

/** Only its owner's reading uses up a monitor's news. */
export function readableBy(caller: Caller, monitor: Monitor): Readable {
  visibleTo(caller, monitor);
  const isOwner = caller.lease !== undefined && monitor.owner === caller.lease;
  return {
    view: () => monitor.view(),
    tail: (count, maxBytes) => monitor.tail(count, maxBytes),
    isBetweenRuns: () => monitor.isBetweenRuns,
    onMove: (listener) => monitor.onMove(listener),
    reading: isOwner ? monitor.outbox.reading : undefined,
    linesShown: (lines, logEnd) => monitor.outbox.linesShown(lines, logEnd),
    pendingCause: () => (isOwner && !monitor.outbox.hasEndFor(caller.lease?.sessionId) ? undefined : monitor.cause),
    markRead: isOwner ? (isKnown) => monitor.markRead(isKnown) : undefined,
  };
}
