import { Errors } from "../diagnostics/errors.ts";
import { shortenStacks } from "../diagnostics/long-stacks.ts";
import { summarize } from "../diagnostics/summary.ts";
import type { Cause } from "../output/cause.ts";
import { tailOfRun } from "../output/tail.ts";
import type { LogView } from "../state/views.ts";
import { Alarm } from "../time/alarm.ts";
import type { Clock } from "../time/clock.ts";
import { SECOND } from "../time/duration.ts";
import { ERRORS_BYTES } from "./failure.ts";

export const SILENCE_AFTER_ERROR_MS = 5 * SECOND;
export const READ_LINES = 400;
export const READ_BYTES = 64 * 1024;
/** A command that has printed this many lines since an error has got past it. */
const RECENT_LINES = 40;

/**
 * Notices a command that does not serve, has printed an error, and has then fallen silent. That is how a crash looks
 * under a supervisor such as nodemon, which stays alive.
 */
export class StartErrorWatch {
  private readonly silence: Alarm;
  private lastSearchedFrom = 0;

  /** An error before the offset `searchedUpTo` of the log has been found already. */
  constructor(
    private readonly log: () => LogView,
    private readonly found: (cause: Cause) => void,
    clock: Clock,
    private searchedUpTo = 0,
  ) {
    this.silence = new Alarm(clock, () => this.search());
  }

  sawOutput(): void {
    this.silence.setIn(SILENCE_AFTER_ERROR_MS);
  }

  /** No one has heard of the error that was found last, so the next silence finds it again if it is still recent. */
  forgetLastFind(): void {
    this.searchedUpTo = this.lastSearchedFrom;
  }

  end(): void {
    this.silence.clear();
  }

  private search(): void {
    const log = this.log();
    const lines = tailOfRun(log, READ_LINES, Math.min(READ_BYTES, log.end - this.searchedUpTo));
    const same = (line: string): string => line;
    const errors = new Errors();
    errors.read(`${shortenStacks(lines, same, same).slice(-RECENT_LINES).join("\n")}\n`);
    if (errors.found.every(({ rank }) => rank === "possible")) return;
    this.lastSearchedFrom = this.searchedUpTo;
    this.searchedUpTo = log.end;
    this.found({ ...summarize(errors, ERRORS_BYTES), skippedBytes: 0 });
  }
}
