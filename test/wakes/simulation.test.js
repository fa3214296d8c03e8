import * as fc from "fast-check";
import { expect, test } from "vitest";
import { STEPS, simulate } from "./simulation.js";

const numRuns = Number(process.env.SCHEDULES ?? 500);

test(`in ${numRuns} schedules no wake is lost, repeated, stale or sent into a turn, no prompt is lost, and no agent keeps waking itself`, {
  timeout: 90_000 + numRuns * 30,
}, async () => {
  const name = fc.oneof({ arbitrary: fc.constantFrom(...STEPS), weight: 200 }, fc.constant("rearm"));
  const step = fc.tuple(name, fc.nat(29));
  let wakes = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(step, { maxLength: 200, size: "max" }), async (schedule) => {
      const { faults, delivered } = await simulate(schedule);
      wakes += delivered;
      expect(faults).toEqual([]);
    }),
    { numRuns },
  );
  expect(wakes).toBeGreaterThan(numRuns);
});
