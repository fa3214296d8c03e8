// What the model is told about a session as a whole.
import { describeAll, describePhase, monitorLabel } from "../state/describe.ts";
import type { LoopSummary, OpenMonitor, Snapshot } from "../state/views.ts";
import { oneLine } from "../text/text.ts";
import type { Section } from "../wakes/section.ts";
import { type Item, listSection, type Message, messageOf } from "./message.ts";
import { commandAndFolder, notYours } from "./monitor-facts.ts";

const START_AGAIN = "No wake will come from them. Start again what is still needed, unless MonitorList shows it.";
const TAKEN_ALONG = "It does not wake you. If MonitorList does not show it, it runs there or has ended.";
const OLD_VERSION =
  "It runs on under the earlier version of pi-monitors, so its output does not wake you. For that, stop it and start it again.";
const ENDED_ELSEWHERE = "Do not wait for them. If you have not heard of an end, MonitorOutput has it.";
const MOST_ENDED = 10;
const GONE_TITLES = {
  closed: "The session was closed, so these monitors are gone from it",
  upgraded: "pi-monitors was upgraded, so these monitors are gone",
};

/** Monitors of which the agent has not heard the end, and never will. `project` shows those that were kept. */
export function goneNote(cause: keyof typeof GONE_TITLES, monitors: OpenMonitor[], project?: Snapshot): Message {
  const gone: Item[] = [];
  const elsewhere: Item[] = [];
  for (const monitor of monitors) {
    const kept = project?.monitors.find(({ id }) => id === monitor.id);
    if (kept?.phase.status === "running") {
      const forModel = cause === "upgraded" ? OLD_VERSION : notYours(kept);
      elsewhere.push({ fact: `${monitorLabel(kept)}: kept and running.`, forModel });
    } else if (kept) {
      const fact = `${monitorLabel(kept)}: kept; ${describePhase(kept, project?.takenAt ?? 0)}.`;
      gone.push({ fact, forModel: commandAndFolder(kept) });
    } else if (monitor.wasTakenAlong) {
      const fact = `${monitorLabel(monitor)}: was taken along to another conversation.`;
      elsewhere.push({ fact, forModel: `${TAKEN_ALONG} ${originOf(monitor)}`.trim() });
    } else {
      gone.push(goneItem(monitor));
    }
  }
  return messageOf([
    ...(gone.length > 0 ? [listSection(GONE_TITLES[cause], gone, START_AGAIN)] : []),
    ...(elsewhere.length > 0 ? [listSection("These monitors are no longer this session's", elsewhere)] : []),
  ]);
}

export function engineDownNote(monitors: OpenMonitor[]): Message {
  const title = "The pi-monitors engine keeps dying, so no monitor runs and no loop fires";
  const advice =
    "Do not wait for a wake. Tell the user. The next monitor or loop tool that you call tries to start it again.";
  return messageOf([listSection(title, monitors.map(goneItem), advice)]);
}

export function loopsLeftBehindNote(loops: { id: string; prompt: string }[]): Message {
  const title = "This session is a fork, and these loops have stayed with the original";
  const items = loops.map(({ id, prompt }) => ({ fact: `Loop #${id}: ${oneLine(prompt)}` }));
  return messageOf([listSection(title, items, "They do not fire here. Create again those that are still needed.")]);
}

export function loopsLostNote(loops: LoopSummary[]): Message {
  const title = "These loops are gone, as the file in which they were saved is missing";
  const items = loops.map(({ id, trigger, name }) => ({ fact: `Loop #${id} (${trigger}): ${name}` }));
  return messageOf([listSection(title, items, "They will not fire. Create again those that are still needed.")]);
}

/** The last run of a branch in the conversation's tree. */
export interface LastRun {
  beganAt: number;
  endedAt: number;
}

/** After a compaction, or a move to `branch`. That may have missed an end, and still wait for it. */
export function liveNote(snapshot: Snapshot, branch?: LastRun): Message | undefined {
  const { loops, takenAt } = snapshot;
  const monitors = snapshot.monitors.filter(({ isPrivate }) => !isPrivate);
  const itemsOf = (parts: Pick<Snapshot, "monitors" | "loops">): Item[] =>
    describeAll(parts, takenAt).map((fact) => ({ fact }));
  const live = itemsOf({ monitors: monitors.filter(({ phase }) => phase.status === "running"), loops });
  if (live.length === 0 && !branch) return undefined;
  const finished = monitors.filter(
    ({ phase, startedAt }) =>
      branch && phase.status !== "running" && startedAt <= branch.endedAt && phase.endedAt >= branch.beganAt,
  );
  const ended = itemsOf({ monitors: finished.slice(-MOST_ENDED), loops: [] });
  return messageOf([
    live.length > 0
      ? listSection("These monitors and loops are live", live, "This needs no answer.")
      : listSection("No monitor or loop is live", []),
    ...(ended.length > 0 ? [listSection("These monitors have ended", ended, ENDED_ELSEWHERE)] : []),
  ]);
}

export function stillWaitingWake(monitors: OpenMonitor[]): Section {
  const advice = "End your turn to keep waiting, or use MonitorStop on any that will not finish.";
  const items = monitors.map((monitor) => ({ fact: monitorLabel(monitor) }));
  return listSection("This run is still waiting for these monitors", items, advice);
}

function goneItem(monitor: OpenMonitor): Item {
  const fate = monitor.ending ? `had ended already (${monitor.ending})` : "was still running";
  return { fact: `${monitorLabel(monitor)}: ${fate}.`, forModel: originOf(monitor) };
}

function originOf({ command, cwd }: OpenMonitor): string {
  return command !== undefined && cwd !== undefined ? commandAndFolder({ command, cwd }) : "";
}
