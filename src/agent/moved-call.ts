// What is said of a bash call that has moved to the background.
import { describePorts } from "../state/describe.ts";
import type { MonitorView } from "../state/views.ts";
import { roughDuration } from "../time/duration.ts";

const MOVED_MARK = "\n\n[pi-monitors] ";

/** The result of a bash call that has moved, of which `output` is Pi's own account so far. */
export function movedResult(output: string, monitor: MonitorView, now: number): string {
  const ports = describePorts(monitor.ports);
  const lines = [
    `The command has not finished. After ${roughDuration(now - monitor.startedAt)} it was moved to the background, where it runs on as monitor #${monitor.id}.`,
    ports && `It listens on ${ports}.`,
    "Do not run it again or poll: you will be woken when it ends.",
  ];
  return `${output.trimEnd()}${MOVED_MARK}${lines.filter(Boolean).join(" ")}`;
}

/** The same for the person, who needs no advice. */
export function movedInBrief(result: string, { id, ports }: Pick<MonitorView, "id" | "ports">): string {
  const where = ports?.length ? `, on ${describePorts(ports)}` : "";
  return `${result.slice(0, result.lastIndexOf(MOVED_MARK))}\nIt runs on in the background as monitor #${id}${where}.`;
}
