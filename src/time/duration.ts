export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const UNITS = [
  ["d", DAY],
  ["h", HOUR],
  ["m", MINUTE],
  ["s", SECOND],
  ["ms", 1],
] as const;

/** Every part of a duration, so that it reads back as the same: `1h30m`. */
export function exactDuration(ms: number): string {
  return partsOf(ms).join("") || "0s";
}

/** A duration at a glance, in its two largest units: `45s`, `3m20s`, `6d23h`. */
export function roughDuration(ms: number): string {
  const smallest = ms >= DAY ? HOUR : ms >= HOUR ? MINUTE : SECOND;
  return exactDuration(Math.floor(Math.max(ms, 0) / smallest) * smallest);
}

/** The same, but a run of under a second has its tenths: `0.3s`. */
export function runTime(ms: number): string {
  return ms > 0 && ms < SECOND ? `${Math.ceil(ms / 100) / 10}s` : roughDuration(ms);
}

function partsOf(ms: number): string[] {
  let rest = Math.round(ms);
  return UNITS.flatMap(([name, size]) => {
    const count = Math.floor(rest / size);
    rest -= count * size;
    return count > 0 ? [`${count}${name}`] : [];
  });
}
