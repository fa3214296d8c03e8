import { once } from "node:events";
import type { Scheduler } from "../loops/scheduler.ts";
import type { Monitor } from "../monitors/monitor.ts";
import { privateMonitorError } from "../monitors/privacy.ts";
import type { ControlCalls, Local } from "../protocol/calls.ts";
import { checkSizes, parseId } from "../state/limits.ts";
import type { Stopper } from "../state/views.ts";
import { awaitReady } from "./await-ready.ts";
import type { Caller } from "./caller.ts";
import type { Engine } from "./engine.ts";
import { restartMonitor } from "./restart-monitor.ts";
import { requireRoomInSession } from "./session-limits.ts";
import { startMonitor } from "./start-monitor.ts";
import { updateMonitor } from "./update-monitor.ts";

export function controlCalls(engine: Engine, caller: Caller): Local<ControlCalls> {
  const { monitors, leases } = engine;

  function loops(): Scheduler {
    if (leases.home?.loops) return leases.home.loops.require();
    throw new Error("Loops need an open Pi session.");
  }

  const changeable = (id: string): Monitor => changeableBy(caller, engine.monitor(id));

  return {
    checkMonitor: (request) => monitors.check(request, leases.home?.listing.cwd ?? engine.boot.project),
    startMonitor: (request, spareShell, ticket) =>
      caller.cancellable(ticket, (signal) => startMonitor(engine, request, spareShell, signal)),
    takeOverCall(call) {
      const { home } = leases;
      if (!home || home.leaving) throw new Error("The session is closing.");
      requireRoomInSession(engine, home);
      return monitors.takeOver(call, { owner: home, cwd: home.listing.cwd });
    },
    async stopMonitor(id) {
      if (caller.lease && !monitors.find(id) && engine.wasOnce(parseId("monitor", id))) return undefined;
      const monitor = visibleTo(caller, engine.monitor(id));
      await monitors.stop(monitor, stopperOf(caller, monitor));
      return monitor.view();
    },
    async restartMonitor(id, spareShell, by) {
      const environment = await restartMonitor(engine, changeable(id), { spareShell, by, session: caller.lease });
      leases.placeKept();
      return environment;
    },
    async stay(ticket) {
      await caller.cancellable(ticket, (signal) => once(signal, "abort"));
    },
    supersedeMonitor: (id) => monitors.find(id)?.supersede(),
    dismissMonitor: (id) => monitors.dismiss(changeable(id)),
    muteMonitor(id, isMuted) {
      const monitor = changeable(id);
      monitor.outbox.mute(isMuted);
      monitor.touch();
    },
    seeMonitor: (id) => changeable(id).seenTo(),
    async updateMonitor(id, change) {
      const monitor = changeable(id);
      const before = monitor.view();
      const environment = await updateMonitor(engine, monitor, change, caller.lease);
      return { before, after: monitor.view(), environment };
    },
    awaitReady: (id, limitMs, ticket) =>
      caller.cancellable(ticket, (signal) => awaitReady(changeable(id), limitMs, engine.clock, signal)),

    checkLoop: (request) => void loops().check(request),
    createLoop: (request) => loops().create(request),
    updateLoop: (id, update) => loops().update(id, update),
    manageLoop: (id, action, by) => loops().manage(id, action, by),
    emit(event, payload, toolCallId) {
      checkSizes({ event, payload });
      const fired = loops().emit(event.trim(), payload, { toolCallId });
      // A script that is told of a fire relies on it, even if Pi and the engine both die now. Pi's own events are too many.
      if (!caller.lease) loops().save();
      return fired;
    },
  };
}

/**
 * Other sessions may read and stop a monitor, but only its own agent and the user may change it. A kept monitor that
 * has finished, and whose end has been told, has no session any more, so any agent may restart it.
 */
export function changeableBy(caller: Caller, monitor: Monitor): Monitor {
  visibleTo(caller, monitor);
  const isFree = !monitor.owner && !monitor.isRunning;
  if (isFree || stopperOf(caller, monitor) !== "other-session") return monitor;
  const remedy = monitor.isRunning ? "stop it and start your own monitor" : "start your own monitor";
  throw new Error(
    `Monitor #${monitor.id} is not this session's, so you can only read it and stop it. Ask the user to change it, or ${remedy} with the same command.`,
  );
}

/** Throws if the agent asks for a command that the user has typed after `!!`. */
export function visibleTo({ lease }: Caller, monitor: Monitor): Monitor {
  if (!lease || !monitor.spec.isPrivate) return monitor;
  throw privateMonitorError(monitor.id);
}

function stopperOf({ lease }: Caller, { owner }: Monitor): Stopper {
  if (!lease) return "user";
  return owner === lease ? "agent" : "other-session";
}
