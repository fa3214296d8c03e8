import type { LeaseStatus } from "../src/protocol/lease.ts";
import { plural } from "../src/state/describe.ts";

const HOLDS = { muted: "muted", aborted: "after an abort", provider: "provider error" };

/** Our part of Pi's footer. */
export function statusLine({ open, activeLoops, pendingWakes, hold }: LeaseStatus): string | undefined {
  const running = open.filter(({ ending }) => !ending);
  const kept = running.filter(({ keep }) => keep).length;
  const isLive = running.length + activeLoops + pendingWakes > 0;
  if (!isLive && hold !== "muted") return undefined;
  const wakes = pendingWakes > 0 ? plural(pendingWakes, "wake") : "wakes";
  const parts = [
    running.length > 0 && `${plural(running.length, "monitor")}${kept > 0 ? ` (${kept} kept)` : ""}`,
    activeLoops > 0 && plural(activeLoops, "loop"),
    hold ? `${wakes} held (${HOLDS[hold]})` : pendingWakes > 0 && `${wakes} pending`,
    hold ? "/monitors unmute" : "/monitors",
  ];
  return `${hold ? "○" : "●"} ${parts.filter(Boolean).join(" · ")}`;
}
