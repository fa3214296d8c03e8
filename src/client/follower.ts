import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Outsider } from "../monitors/spec.ts";
import { messageOf } from "../system/errors.ts";
import { Alarm } from "../time/alarm.ts";
import { timerClock } from "../time/clock.ts";
import { SECOND } from "../time/duration.ts";
import type { Target } from "./find.ts";
import type { Scope } from "./scope.ts";
import { keyOf, SessionFeed } from "./session-feed.ts";

const LOOK_AGAIN_MS = 200;
/** Twenty sessions that each change ten times a second must not make two hundred frames. */
const SHORTEST_GAP_MS = 80;
/** How long the first frame waits for the slowest session, so that rows do not jump about as each comes in. */
const FIRST_FRAME_MS = 400;

/** The store that a dashboard reads: the sessions in its scope, each with its latest snapshot. */
export class Follower extends EventEmitter<{ changed: [] }> {
  feeds: SessionFeed[] = [];
  /** Until the sessions have been found, and have answered or have had their time to. */
  isConnecting = true;
  /** Why the latest search for sessions failed, if it did. The sessions that were found before it stay. */
  failure: string | undefined;
  private readonly telling = new Alarm(timerClock, () => this.tell());
  private toldAt = Number.NEGATIVE_INFINITY;
  private pause = new AbortController();
  private isClosed = false;

  constructor(
    private readonly scope: Scope,
    private readonly bundle: string,
    private readonly asker: Outsider = "user",
  ) {
    super();
    void this.follow();
  }

  get showsAll(): boolean {
    return this.scope.isAll;
  }

  /** With no target, every session. */
  show(target: Target | undefined): void {
    this.scope.set(target);
    if (target) this.keepOnly([target]);
    this.pause.abort();
  }

  /** Shows the effect of a key at once. */
  async refresh(feed: SessionFeed | undefined): Promise<void> {
    if (!feed) return this.pause.abort();
    await feed.refresh();
    this.tell();
  }

  close(): void {
    this.isClosed = true;
    this.pause.abort();
    this.telling.clear();
    this.keepOnly([]);
  }

  private async follow(): Promise<void> {
    while (!this.isClosed) {
      const pause = new AbortController();
      this.pause = pause;
      try {
        const targets = await this.scope.locate();
        // The scope has changed meanwhile, or the dashboard has closed.
        if (pause.signal.aborted) continue;
        this.keepOnly(targets);
        this.setFailure(undefined);
      } catch (error) {
        this.setFailure(messageOf(error));
      }
      const ms = this.feeds.length > 0 || this.failure ? SECOND : LOOK_AGAIN_MS;
      await Promise.allSettled([sleep(ms, undefined, { signal: pause.signal })]);
    }
  }

  private keepOnly(targets: Target[]): void {
    const before = new Map(this.feeds.map((feed) => [feed.key, feed]));
    const names = this.names;
    this.feeds = targets.map((target) => {
      const known = before.get(keyOf(target));
      if (known) known.target = target;
      return known ?? new SessionFeed(target, this.bundle, this.asker, targets.length === 1, () => this.changed());
    });
    for (const feed of before.values()) if (!this.feeds.includes(feed)) feed.close();
    if (this.isConnecting || this.names !== names) this.changed();
  }

  private setFailure(failure: string | undefined): void {
    if (failure === this.failure) return;
    this.failure = failure;
    this.changed();
  }

  private get names(): string {
    return JSON.stringify(this.feeds.map(({ key, target }) => [key, target.listing?.name]));
  }

  private changed(): void {
    if (this.isClosed) return;
    const isWhole = this.feeds.every(({ snapshot, failure }) => snapshot || failure);
    const gapMs = this.feeds.length > 1 ? SHORTEST_GAP_MS : 0;
    if (isWhole && timerClock.awake() >= this.toldAt + gapMs) this.tell();
    else if (!this.telling.isSet) this.telling.setIn(this.isConnecting ? FIRST_FRAME_MS : SHORTEST_GAP_MS);
  }

  private tell(): void {
    this.telling.clear();
    this.toldAt = timerClock.awake();
    this.isConnecting = false;
    if (!this.isClosed) this.emit("changed");
  }
}
