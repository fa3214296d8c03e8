import type { MonitorNote, Remark } from "../monitors/news.ts";
import { describeLog, describePhase, describePorts, monitorLabel } from "../state/describe.ts";
import type { Section } from "../wakes/source.ts";
import { sectionOf } from "./message.ts";
import { adviceOn, claimsOf, commandAndFolder, STARTED_BY } from "./monitor-facts.ts";

const REMARKS: Record<Exclude<Remark, "started" | "ended" | "cleared">, string> = {
  restarted: "The user restarted it.",
  "restarted-by-script": "A script restarted it.",
  kept: "The user has set keep, so it outlives this Pi.",
  "no-longer-kept": "The user has turned keep off, so it ends with this Pi.",
  "handed-back": "The user took its terminal over, and has handed it back. MonitorOutput shows how it stands now.",
  adopted: "It was kept running, and is now this session's.",
  "taken-along": "It was taken along from the previous session.",
};

export function monitorNote({ monitor, spec, remarks, backlog, cleared }: MonitorNote): Section {
  const { phase, keep, wakesOn } = monitor;
  const isNewToAgent =
    (keep && remarks.some((remark) => remark !== "cleared")) ||
    remarks.some((remark) => ["started", "adopted", "taken-along"].includes(remark));
  const isGone = phase.status === "stopped";
  // A note can wait for hours, so it gives no age.
  const state =
    phase.status === "running"
      ? ["running", describePorts(monitor.ports)].filter(Boolean).join(" on ")
      : describePhase(monitor, phase.endedAt);
  const hasBacklog = backlog.lineCount > 0;
  return sectionOf(`${monitorLabel(monitor)}: ${state}`, [
    remarks.includes("started") && spec.startedBy && STARTED_BY[spec.startedBy],
    remarks
      .flatMap((remark) => (remark === "started" || remark === "ended" || remark === "cleared" ? [] : REMARKS[remark]))
      .join(" "),
    cleared > 0 &&
      `${cleared === 1 ? "1 match was" : `${cleared} matches were`} withdrawn, as the command has cleared its screen since.`,
    (isNewToAgent || isGone) && commandAndFolder(monitor),
    phase.status === "running" && isNewToAgent && `You will be woken when ${wakesOn.join(", or when ")}.`,
    ...(phase.status === "running" ? [] : adviceOn(phase)),
    ...(isNewToAgent ? claimsOf(monitor) : []),
    hasBacklog && "Lines that came meanwhile:",
    hasBacklog && { output: backlog.render() },
    hasBacklog && describeLog(monitor.log),
  ]);
}
