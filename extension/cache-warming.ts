import type { SessionContext } from "./context.ts";

/**
 * Pi lets the provider's prompt cache run out while it is idle, as it does not expect another request. While the agent
 * waits for a command's end, one is certain. Pi asks only if the user has left warming on, and for 30 minutes at most.
 */
export function keepCacheWarm(session: SessionContext): void {
  session.pi.on("cache_warming_decision", ({ warmCost, missCost }) => {
    const { status } = session;
    const isWakeExpected = status?.awaitsEnd === true && status.hold !== "muted";
    return isWakeExpected && warmCost <= missCost ? { action: "warm" } : undefined;
  });
}
