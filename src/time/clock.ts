export type Cancel = () => void;

export interface Clock {
  /** Wall time in epoch milliseconds. It can jump either way. */
  now(): number;
  /** Milliseconds that never run backwards, and stand still while the machine sleeps. */
  awake(): number;
  after(ms: number, action: () => void): Cancel;
}

const BEAT_MS = 1000;
const SLEEP_GAP_MS = 2500;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** A clock that starts no timer of its own, and so cannot tell sleep from time awake. */
export const timerClock: Clock = {
  now: Date.now,
  awake: () => performance.now(),
  after(ms, action) {
    const timer = startTimer(ms, action);
    return () => clearTimeout(timer);
  },
};

/** The same, but its timers keep no process alive. */
export const unrefClock: Clock = {
  ...timerClock,
  after(ms, action) {
    const timer = startTimer(ms, action).unref();
    return () => clearTimeout(timer);
  },
};

function startTimer(ms: number, action: () => void): NodeJS.Timeout {
  return setTimeout(action, Math.min(Math.ceil(Math.max(ms, 0)), LONGEST_TIMER_MS));
}

export function sleepAwareClock(): Clock {
  let seen = performance.now();
  let awakeMs = 0;
  // The monotonic clock runs on through sleep on macOS, and through SIGSTOP everywhere. Missed beats give both away.
  const awake = (): number => {
    const gap = performance.now() - seen;
    seen += gap;
    awakeMs += gap > SLEEP_GAP_MS ? 0 : gap;
    return awakeMs;
  };
  setInterval(awake, BEAT_MS).unref();
  return { ...timerClock, awake };
}
