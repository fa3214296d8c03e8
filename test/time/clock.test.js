import { expect, onTestFinished, test, vi } from "vitest";
import { Alarm } from "../../src/time/alarm.ts";
import { sleepAwareClock } from "../../src/time/clock.ts";

test("an alarm does not count time in which the process stood still, though the system's timers do", () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "setInterval"] });
  onTestFinished(() => void vi.useRealTimers().restoreAllMocks());
  let monotonic = 0;
  vi.spyOn(performance, "now").mockImplementation(() => monotonic);
  const pass = (ms) => {
    monotonic += ms;
    vi.advanceTimersByTime(ms);
  };
  const ring = vi.fn();
  new Alarm(sleepAwareClock(), ring).setIn(3000);
  for (const ms of [1000, 3_600_000, 1000, 999]) pass(ms);
  expect(ring).not.toHaveBeenCalled();
  pass(1);
  expect(ring).toHaveBeenCalledOnce();
});
