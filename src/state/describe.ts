// The state in words, the same for the model, the command line and the dashboard.
import { basename } from "node:path";
import { oneLine } from "../text/text.ts";
import { roughDuration, runTime } from "../time/duration.ts";
import type { Ending, Exit, Hold, LogView, LoopView, MonitorView, Need, Outcome, Progress, Stopper } from "./views.ts";

const MOST_NAMED_PORTS = 10;
const LONGEST_ANNOUNCEMENT = 500;
const STOPPERS: Record<Stopper, string> = {
  agent: "by the agent",
  user: "by the user",
  "other-session": "by another session",
  timeout: "by its timeout",
  expiry: "after seven days, when its onSignal expired",
  unattended: "after seven days with no Pi",
  crash: "as its engine was killed or the machine restarted",
};

export function monitorLabel({ id, name }: { id: string; name: string }): string {
  return `Monitor #${id} (${name})`;
}

export function loopLabel({ id, name }: { id: string; name: string }): string {
  return `Loop #${id} (${name})`;
}

export function projectName(project: string): string {
  return oneLine(basename(project) || project, 60);
}

/** One clean line: `shop: Loop #1 (migrate) is blocked: it needs a password`. */
export function announcementOf(project: string, { item, reason }: Need): string {
  return oneLine(`${projectName(project)}: ${oneLine(item, 100)} ${reason}`, LONGEST_ANNOUNCEMENT);
}

/** `running for 3m`, `error, exit code 2, after 14s`. */
export function describePhase(
  {
    phase,
    startedAt,
    isWaitingForInput,
    isTakenOver,
    ready,
    ports,
  }: Pick<MonitorView, "phase" | "startedAt" | "isWaitingForInput" | "isTakenOver" | "ready" | "ports">,
  now: number,
): string {
  if (phase.status !== "running") return `${describeEnding(phase)}, after ${runTime(phase.endedAt - startedAt)}`;
  if (phase.step === "backoff") return `running: it crashed, and restarts in ${countdown(phase.restartAt, now)}`;
  if (phase.step === "stopping") return "running: being stopped";
  const running = `running for ${roughDuration(now - startedAt)}`;
  if (isTakenOver) return `${running}, taken over by the user`;
  if (ready?.hasStoppedListening) {
    const hasOtherPort = ports?.some((port) => !ready.debuggerPorts?.includes(port));
    return `${running}, but no longer listening${hasOtherPort ? " on all its ports" : ""}`;
  }
  return isWaitingForInput ? `${running}, waiting for input` : running;
}

export function describeEnding(ending: Ending): string {
  if (ending.status === "stopped" && ending.earlierEnding) return ending.earlierEnding;
  const { neededSigkill, survivors, unconfirmed } = ending.exit;
  const isStopped = ending.status === "stopped";
  const words = isStopped ? `stopped ${STOPPERS[ending.by]}` : `${ending.status}, ${describeExit(ending.exit)}`;
  if (survivors) return `${words} (${plural(survivors, "process")} could not be ended, even with SIGKILL)`;
  if (unconfirmed) return `${words} (some of its processes may still run: ${oneLine(unconfirmed)})`;
  if (!neededSigkill) return words;
  return `${words} (SIGKILL was needed${isStopped ? "" : " for what it left running"})`;
}

/** `port 3000`, `ports 3000, 9229`, or nothing. */
export function describePorts(ports: number[] = []): string {
  if (ports.length === 0) return "";
  const more = ports.length > MOST_NAMED_PORTS ? ` and ${ports.length - MOST_NAMED_PORTS} more` : "";
  return `${ports.length === 1 ? "port" : "ports"} ${ports.slice(0, MOST_NAMED_PORTS).join(", ")}${more}`;
}

/** `ready on port 3000`. The port that was waited for counts even if another process listens on it. */
export function describeReady({ ports = [], ready }: MonitorView): string {
  const served = ports.filter((port) => !ready?.debuggerPorts?.includes(port));
  const all = describePorts([...new Set([...(ready?.port ? [ready.port] : []), ...served])]);
  return all ? `ready on ${all}` : "ready";
}

export function describeExit({ code, signal, failure }: Exit): string {
  return failure === undefined ? (signal ? `signal ${signal}` : `exit code ${code}`) : oneLine(failure);
}

export function describeProgress({ current, total, message }: Progress): string {
  const count = total === undefined ? current : `${current ?? 0}/${total}`;
  return [count, message && oneLine(message)].filter((part) => part !== undefined && part !== "").join(" ");
}

export function describeOutcome({ status, message }: Outcome): string {
  return message ? `${status}: ${oneLine(message, 1000)}` : status;
}

/** What a log is missing. */
export function logCaveats({ start, error }: LogView): string[] {
  const dropped = start > 0 ? [`The log cap dropped the oldest ${describeBytes(start)}`] : [];
  return error ? [...dropped, oneLine(error)] : dropped;
}

export function describeLackOfPty({ lacksPty }: MonitorView): string | undefined {
  return lacksPty && `Its output comes through pipes, on which some programs hold their lines back. ${lacksPty}.`;
}

export function describeLog(log: LogView): string {
  return [`Log: ${log.path}`, ...logCaveats(log).map((caveat) => `${caveat}.`)].join("\n");
}

/** `every 5 minutes, next in 3m, fired 2 of 10`. */
export function describeLoop(loop: LoopView, now: number): string {
  const facts = [
    loop.status === "paused" ? `paused${loop.pauseReason ? ` (${oneLine(loop.pauseReason)})` : ""}` : "active",
    loop.schedule,
    loop.isDue && "its wake is pending",
    loop.nextFireAt !== undefined && `next in ${countdown(loop.nextFireAt, now)} (${describeTime(loop.nextFireAt)})`,
    `fired ${loop.fireCount}${loop.maxFires === undefined ? "" : ` of ${loop.maxFires}`}`,
    loop.readOnly && "read-only",
    loop.check !== undefined && `check: ${oneLine(loop.check, 100)}`,
    loop.expiresAt !== undefined && `expires in ${countdown(loop.expiresAt, now)}`,
  ];
  return facts.filter(Boolean).join("; ");
}

/** One line for each loop, and for each monitor whose job has not been started again since. */
export function describeAll(state: { monitors: MonitorView[]; loops: LoopView[] }, now: number): string[] {
  return [
    ...state.monitors
      .filter(({ isSuperseded }) => !isSuperseded)
      .map((monitor) => `${monitorLabel(monitor)}: ${describePhase(monitor, now)}`),
    ...state.loops.map((loop) => `${loopLabel(loop)}: ${describeLoop(loop, now)}`),
  ];
}

export function describeHold(hold: Hold, now: number): string {
  if (hold.cause === "muted") return "All wakes are muted. To let them go, type /monitors unmute in Pi.";
  const wait = countdown(hold.until, now);
  if (hold.cause === "provider")
    return `All wakes are held, as the model's provider failed. The next try is in ${wait}.`;
  return `All wakes are held for ${wait}, as you aborted a run. Your next prompt lets them go.`;
}

export function countdown(until: number, now: number): string {
  return roughDuration(Math.ceil((until - now) / 1000) * 1000);
}

/** Local time: `Sat Jan 02 2027 15:30:00`. */
export function describeTime(at: number): string {
  const date = new Date(at);
  return `${date.toDateString()} ${date.toTimeString().slice(0, 8)}`;
}

export function describeBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 4);
  const value = bytes / 1000 ** power;
  return `${value.toFixed(power > 0 && value < 100 ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;
}
