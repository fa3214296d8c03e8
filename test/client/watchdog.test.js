import { expect, test, vi } from "vitest";
import { Watchdog } from "../../src/client/watchdog.ts";
import { HOUR, SECOND } from "../../src/time/duration.ts";
import { FakeClock } from "../support/fake-clock.js";

test("a long call is fine while pings are answered, sleep does not count, and ten silent seconds do", async () => {
  const clock = new FakeClock();
  const bark = vi.fn();
  let isStuck = false;
  const never = new Promise(() => {});
  const watchdog = new Watchdog(clock, () => watchdog.watch(isStuck ? never : Promise.resolve()), bark);
  void watchdog.watch(never);
  for (let second = 0; second < 60; second++) {
    clock.advance(SECOND);
    await new Promise(setImmediate);
  }
  isStuck = true;
  clock.jump(HOUR);
  clock.advance(9 * SECOND);
  expect(bark).not.toHaveBeenCalled();
  clock.advance(HOUR);
  expect(bark).toHaveBeenCalledOnce();
});
