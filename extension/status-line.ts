import type { LeaseStatus } from "../src/protocol/lease.ts";
import { plural } from "../src/state/describe.ts";
import { cut } from "../src/text/text.ts";

const HOLDS = { muted: "muted", aborted: "after an abort", provider: "provider error" };
const LONGEST_NEED = 30;

export type Emphasis = (tone: "warning" | "error", text: string) => string;

/** Our part of Pi's footer. A narrow terminal cuts off the end, so the plain counts come late. */
export function statusLine(status: LeaseStatus, emphasize: Emphasis): string | undefined {
  const { open, activeLoops, pendingWakes, hold, needs, failed, muted } = status;
  const running = open.filter(({ ending }) => !ending);
  const kept = running.filter(({ keep }) => keep).length;
  const hasAnything = running.length + activeLoops + pendingWakes + needs.length + failed + muted > 0;
  if (!hasAnything && hold !== "muted") return undefined;
  const wakes = pendingWakes > 0 ? plural(pendingWakes, "wake") : "wakes";
  const parts = [
    failed > 0 && emphasize("error", `${failed} failed`),
    hold && `${wakes} held (${HOLDS[hold]})`,
    running.length > 0 && `${plural(running.length, "monitor")}${kept > 0 ? ` (${kept} kept)` : ""}`,
    muted > 0 && `${muted} muted`,
    activeLoops > 0 && plural(activeLoops, "loop"),
    !hold && pendingWakes > 0 && `${wakes} pending`,
    hold ? "/monitors unmute" : "/monitors",
  ];
  const summary = parts.filter(Boolean).join(" · ");
  const [first] = needs;
  if (first === undefined) return `${hold ? "○" : "●"} ${summary}`;
  const more = needs.length > 1 ? ` and ${needs.length - 1} more` : "";
  return `${emphasize("warning", `▲ needs you: ${cut(first, LONGEST_NEED)}${more}`)} · ${summary}`;
}
