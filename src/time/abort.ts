/** The outcome of `work`, or else of `giveUp` once `signal` has been aborted for `graceMs`. The work itself goes on. */
export async function unlessAborted<T>(
  work: Promise<T>,
  signal: AbortSignal | undefined,
  giveUp: () => T,
  graceMs = 0,
): Promise<T> {
  const late = Promise.withResolvers<void>();
  let timer: NodeJS.Timeout | undefined;
  const startGrace = (): void => {
    timer = setTimeout(late.resolve, graceMs);
  };
  if (signal?.aborted) startGrace();
  signal?.addEventListener("abort", startGrace);
  try {
    return await Promise.race([work, late.promise.then(giveUp)]);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", startGrace);
  }
}
