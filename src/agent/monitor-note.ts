import type { MonitorNote, Remark } from "../monitors/news.ts";
import { describeLackOfPty, describeLog, describePhase, describePorts, monitorLabel } from "../state/describe.ts";
import type { Section } from "../wakes/section.ts";
import { sectionOf } from "./message.ts";
import { adviceOn, claimsOf, commandAndFolder, outputOf, STARTED_BY } from "./monitor-facts.ts";

/** What the model and the person read. The other remarks are worded from more than their name. */
const REMARKS: Partial<Record<Remark, { model: string; person: string }>> = {
  restarted: { model: "The user restarted it.", person: "You restarted it." },
  "restarted-by-script": { model: "A script restarted it.", person: "A script restarted it." },
  kept: { model: "The user has set keep, so it outlives this Pi.", person: "It will outlive this Pi." },
  "no-longer-kept": {
    model: "The user has turned keep off, so it ends with this Pi.",
    person: "It will end with this Pi.",
  },
  muted: { model: "The user has muted it, so it does not wake you until they unmute it.", person: "You muted it." },
  unmuted: { model: "The user has unmuted it, so it wakes you again.", person: "You unmuted it." },
  "listens-again": { model: "It listens again.", person: "It listens again." },
  "handed-back": {
    model: "The user took its terminal over, and has handed it back. MonitorOutput shows how it stands now.",
    person: "You took its terminal over, and handed it back.",
  },
  adopted: { model: "It was kept running, and is now this session's.", person: "This session has adopted it." },
  "taken-along": {
    model: "It was taken along from the previous session.",
    person: "You took it along from the previous session.",
  },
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
  const said = remarks.flatMap((remark) => REMARKS[remark] ?? []);
  const withdrawal =
    cleared > 0 &&
    `${cleared === 1 ? "1 match was" : `${cleared} matches were`} withdrawn, as the command has cleared its screen since.`;
  const lines = backlog.lineCount > 0 ? backlog.render() : undefined;
  const promisesWakes = phase.status === "running" && isNewToAgent && !monitor.isMuted;
  const paragraphs = [
    remarks.includes("started") && spec.startedBy && STARTED_BY[spec.startedBy],
    said.map(({ model }) => model).join(" "),
    withdrawal,
    (isNewToAgent || isGone) && commandAndFolder(monitor),
    promisesWakes && describeLackOfPty(monitor),
    promisesWakes && `You will be woken when ${wakesOn.join(", or when ")}.`,
    ...adviceOn(phase),
    ...(isNewToAgent ? claimsOf(monitor) : []),
    ...(lines === undefined
      ? []
      : ["Lines that came meanwhile:", outputOf(monitor, "matches", lines), describeLog(monitor.log)]),
  ];
  const summary = [...said.map(({ person }) => person), ...(withdrawal ? [withdrawal] : [])];
  return sectionOf(`${monitorLabel(monitor)}: ${state}`, paragraphs, summary);
}
