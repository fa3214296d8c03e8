import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { simulate } from "./simulation.js";
import { STEPS } from "./steps.js";

// The simulated processes have no sockets on which to show that they live.
vi.mock("../../src/registry/presence.ts", async (original) => {
  const { livingDoors } = await import("./living.js");
  return { ...(await original()), isPresent: async ({ door }) => livingDoors.has(door) };
});

const numRuns = Number(process.env.SCHEDULES ?? 100);

afterEach(() => vi.unstubAllEnvs());

async function run(schedule) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "sim-")));
  vi.stubEnv("HOME", folder);
  try {
    return await simulate(schedule, folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

test(`in ${numRuns} schedules no wake is lost, repeated, stale or sent into a turn, no prompt is lost, and no agent keeps waking itself`, {
  timeout: 90_000 + numRuns * 500,
}, async () => {
  const names = Object.entries(STEPS).map(([name, [weight]]) => ({
    arbitrary: fc.constant(name),
    weight: weight * 10,
  }));
  const step = fc.tuple(fc.oneof(...names), fc.nat(419));
  let delivered = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(step, { maxLength: 250, size: "max" }), async (schedule) => {
      const result = await run(schedule);
      delivered += result.delivered;
      expect(result.faults).toEqual([]);
    }),
    { numRuns },
  );
  expect(delivered).toBeGreaterThan(numRuns);
});
