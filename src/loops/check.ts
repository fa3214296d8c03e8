import { createHash } from "node:crypto";
import { LineSplitter } from "../output/line-splitter.ts";
import { describeExit } from "../state/describe.ts";
import { clean } from "../text/clean.ts";
import { Alarm } from "../time/alarm.ts";
import { MINUTE } from "../time/duration.ts";
import { Excerpt } from "../wakes/excerpt.ts";
import { Gap } from "../wakes/pacer.ts";
import type { Services } from "./services.ts";
import { Transcript } from "./transcript.ts";

export interface CheckResult {
  /** How it ended, in words. */
  result: string;
  output: string;
  /** The same for two runs only if their output and their end are. */
  hash: string;
  streams: Transcript[];
}

/** Whether two results printed the same, however they ended. A hash starts with those of its two streams. */
export function isSameOutput(hash: string, otherHash: string): boolean {
  return hash.split(" ", 2).join() === otherHash.split(" ", 2).join();
}

/** Runs one loop's check: never two at once, and less and less often for events that change nothing. */
export class Checker {
  private running: AbortController | undefined;
  /** The payload of the latest event that no run has looked into. */
  private unchecked: string | undefined;
  /** A check can cause its own event, by writing a file for instance, and would then never rest. */
  private readonly gap = new Gap();
  private isTickOwed = false;
  private readonly next: Alarm;

  /** `report` returns whether the result is news. */
  constructor(
    private readonly command: string,
    private readonly services: Services,
    private readonly report: (result: CheckResult, payload: string | undefined) => boolean,
  ) {
    this.next = new Alarm(services.clock, () => this.tick());
  }

  /** A tick during a run is skipped, as that run answers it: unless it has been stopped. */
  tick(): void {
    if (!this.running) void this.run();
    else this.isTickOwed = this.running.signal.aborted;
  }

  event(payload: string): void {
    this.unchecked = payload;
    this.gap.produced(this.services.clock.awake());
    if (!this.running) this.next.setAt(this.gap.endsAt);
  }

  stop(): void {
    this.unchecked = undefined;
    this.isTickOwed = false;
    this.next.clear();
    this.running?.abort();
  }

  private async run(): Promise<void> {
    const running = new AbortController();
    const payload = this.unchecked;
    this.running = running;
    this.unchecked = undefined;
    this.isTickOwed = false;
    this.next.clear();
    const result = await runCheck(this.command, this.services, running.signal);
    this.running = undefined;
    if (!running.signal.aborted && this.report(result, payload)) this.gap.reset();
    else if (payload !== undefined) this.gap.widen(this.services.clock.awake());
    if (this.isTickOwed) this.tick();
    else if (this.unchecked !== undefined) this.next.setAt(this.gap.endsAt);
  }
}

/** Runs a loop's check for a minute at most. Aborting stops it. */
async function runCheck(command: string, services: Services, signal: AbortSignal): Promise<CheckResult> {
  const { launcher, session, clock } = services;
  // The streams are kept apart, since the order in which they arrive is chance and must not look like a change.
  const streams = { stdout: new Capture(), stderr: new Capture() };
  const run = await launcher.start({
    command,
    cwd: session.cwd,
    shell: session.shell,
    wiring: "pipes",
    output: (stream, chunk) => streams[stream].write(chunk),
  });
  let isLate = false;
  const cancel = clock.after(MINUTE, () => {
    isLate = true;
    run.stop();
  });
  if (signal.aborted) run.stop();
  signal.addEventListener("abort", run.stop);
  const exit = await run.ended;
  cancel();
  const result = isLate ? "stopped after 60 s" : describeExit(exit);
  const stdout = streams.stdout.end();
  const stderr = streams.stderr.end();
  stdout.lines.absorb(stderr.lines);
  return {
    result,
    output: stdout.lines.render(),
    hash: `${stdout.hash} ${stderr.hash} ${result}`,
    streams: [streams.stdout.transcript, streams.stderr.transcript],
  };
}

class Capture {
  readonly transcript = new Transcript();
  private readonly splitter = new LineSplitter();
  private readonly lines = new Excerpt();
  private readonly hash = createHash("sha256");

  write(chunk: Buffer): void {
    this.read(this.splitter.push(chunk));
  }

  end(): { lines: Excerpt; hash: string } {
    this.read(this.splitter.end());
    return { lines: this.lines, hash: this.hash.digest("base64url").slice(0, 22) };
  }

  private read(blocks: Iterable<Buffer>): void {
    for (const block of blocks) {
      const text = clean(block);
      this.hash.update(text);
      this.lines.add(text);
      this.transcript.add(text);
    }
  }
}
