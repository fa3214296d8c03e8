import type { Cost } from "../state/views.ts";
import { isFreer, type Pace, Pacer } from "./pacer.ts";
import { Reserve } from "./reserve.ts";
import type { WakeSource } from "./source.ts";

export interface Waiting<News> {
  source: WakeSource<News>;
  pace: Pace;
  since: number;
}

export interface Queued<News> extends Waiting<News> {
  /** When it may go, and what it waits for until then. */
  at: number;
  waitsFor: "pacing" | "reserve" | "unmute";
  /** The one that it waits for, if any. */
  reserve?: Reserve;
}

export function usesSessionReserve<News>({ source, pace }: Waiting<News>): boolean {
  return source.isSelfMade === true && pace !== "earned";
}

/** The sources that have something to tell, when each may, and what each has cost. Times are awake time. */
export class Queue<News> {
  readonly sessionReserve = new Reserve();
  private readonly waiting = new Map<WakeSource<News>, Waiting<News>>();
  private readonly accounts = new Map<WakeSource<News>, Cost & { pacer: Pacer }>();

  get size(): number {
    return this.waiting.size;
  }

  /** Whether it has an account, as every source does from its first news until it is forgotten. */
  knows(source: WakeSource<News>): boolean {
    return this.accounts.has(source);
  }

  /** The longest waiting first, so that none starves. */
  get inOrder(): Queued<News>[] {
    return [...this.waiting.values()].map((waiting) => this.queued(waiting)).sort((a, b) => a.since - b.since);
  }

  has(source: WakeSource<News>): boolean {
    return this.waiting.has(source);
  }

  /** Of several paces, the freest counts. Returns whether the source may now be due earlier than before. */
  add({ source, pace, since }: Waiting<News>): boolean {
    const before = this.waiting.get(source);
    if (!before) {
      this.waiting.set(source, { source, pace, since });
      return true;
    }
    const isSooner = isFreer(pace, before.pace) || since < before.since;
    if (isFreer(pace, before.pace)) before.pace = pace;
    before.since = Math.min(since, before.since);
    return isSooner;
  }

  remove(source: WakeSource<News>): void {
    this.waiting.delete(source);
  }

  forget(source: WakeSource<News>): void {
    this.waiting.delete(source);
    this.accounts.delete(source);
  }

  produced(source: WakeSource<News>, now: number): void {
    this.accountOf(source).pacer.gap.produced(now);
  }

  resetPace(source: WakeSource<News>): void {
    this.accounts.get(source)?.pacer.gap.reset();
  }

  /** Books one message. That is one turn, however many of its sources share a reserve. */
  woke(parts: Waiting<News>[], drawsOnSessionReserve: boolean, now: number): void {
    const reserves = new Set(parts.flatMap((part) => this.reservesOf(part)));
    if (drawsOnSessionReserve) reserves.add(this.sessionReserve);
    for (const reserve of reserves) reserve.draw(now);
    for (const { source, pace } of parts) {
      const account = this.accounts.get(source);
      if (!account) continue;
      account.wakes++;
      if (pace === "paced") account.pacer.gap.widen(now);
    }
  }

  charge(source: WakeSource<News>, tokens: number): void {
    const account = this.accounts.get(source);
    if (account) account.tokens += tokens;
  }

  costOf(source: WakeSource<News>): Cost {
    const { wakes = 0, tokens = 0 } = this.accounts.get(source) ?? {};
    return { wakes, tokens: Math.round(tokens) };
  }

  refill(): void {
    for (const { pacer } of this.accounts.values()) pacer.reserve.refill();
    this.sessionReserve.refill();
  }

  private queued(waiting: Waiting<News>): Queued<News> {
    const { source, pace, since } = waiting;
    const dueAt = this.accountOf(source).pacer.dueAt(pace, since);
    if (source.isMuted) return { ...waiting, at: Number.POSITIVE_INFINITY, waitsFor: "unmute" };
    const pacedAt = pace === "paced" ? Math.max(dueAt, source.notBefore ?? dueAt) : dueAt;
    const [reserve] = this.reservesOf(waiting).sort((a, b) => b.availableAt - a.availableAt);
    if (reserve && reserve.availableAt > Math.max(pacedAt, since))
      return { ...waiting, at: reserve.availableAt, waitsFor: "reserve", reserve };
    return { ...waiting, at: pacedAt, waitsFor: "pacing" };
  }

  private reservesOf(waiting: Waiting<News>): Reserve[] {
    const { source, pace } = waiting;
    const reserves: Reserve[] = [];
    const own = this.accounts.get(source)?.pacer.reserve;
    if (own && isFreer("free", pace)) reserves.push(own);
    if (usesSessionReserve(waiting)) reserves.push(this.sessionReserve);
    return reserves;
  }

  private accountOf(source: WakeSource<News>): Cost & { pacer: Pacer } {
    const account = this.accounts.get(source) ?? { wakes: 0, tokens: 0, pacer: new Pacer() };
    this.accounts.set(source, account);
    return account;
  }
}
