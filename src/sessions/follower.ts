import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "../engine/client.ts";
import { messageOf } from "../errors.ts";
import { send } from "../process/terminate.ts";
import type { Snapshot } from "../store/state.ts";
import { candidateSessions, connectTo, type Wish } from "./find.ts";
import { liveSessions, type SessionRecord } from "./registry.ts";

const LOOK_AGAIN_MS = 200;
const TRY_AGAIN_MS = 1000;
/** Between `/new` and its session, a Pi has none. It is given this long before another Pi is considered. */
const SWITCH_MS = 3000;

export type Link =
  | { state: "connecting" | "waiting" }
  | { state: "failed"; reason: string }
  | { state: "choosing"; sessions: SessionRecord[] }
  | { state: "live"; client: Client; snapshot: Snapshot };

/** The sessions that a dashboard could show, given the one that it showed last or that the user chose. */
export type Locate = (last: SessionRecord | undefined) => Promise<SessionRecord[]>;

/** A dashboard's copy of the store: it finds a session, keeps its latest snapshot, and finds it again when it goes. */
export class Follower extends EventEmitter<{ changed: [] }> {
  link: Link = { state: "connecting" };
  private last: SessionRecord | undefined;
  private pause = new AbortController();
  private isClosed = false;

  constructor(private readonly locate: Locate) {
    super();
    void this.follow();
  }

  choose(session: SessionRecord): void {
    this.last = session;
    this.pause.abort();
  }

  async refresh(): Promise<void> {
    if (this.link.state === "live") this.show(this.link.client, await this.link.client.call.watch());
    else this.pause.abort();
  }

  close(): void {
    this.isClosed = true;
    this.pause.abort();
    if (this.link.state === "live") this.link.client.close();
  }

  private async follow(): Promise<void> {
    while (!this.isClosed) {
      try {
        const sessions = await this.locate(this.last);
        if (sessions.length === 1 && sessions[0]) await this.watch(sessions[0]);
        else this.set(sessions.length === 0 ? { state: "waiting" } : { state: "choosing", sessions });
      } catch (error) {
        this.set({ state: "failed", reason: messageOf(error) });
      }
      if (this.isClosed) return;
      this.pause = new AbortController();
      const ms = this.link.state === "failed" ? TRY_AGAIN_MS : LOOK_AGAIN_MS;
      await Promise.allSettled([sleep(ms, undefined, { signal: this.pause.signal })]);
    }
  }

  private async watch(session: SessionRecord): Promise<void> {
    const client: Client = await connectTo(session, { changed: (snapshot) => this.show(client, snapshot) });
    this.last = session;
    this.show(client, await client.call.watch());
    if (this.isClosed) client.close();
    await client.closed;
    this.set({ state: "failed", reason: "The engine has stopped, or its Pi session has closed." });
  }

  private show(client: Client, snapshot: Snapshot): void {
    this.set({ state: "live", client, snapshot });
  }

  private set(link: Link): void {
    this.link = link;
    if (!this.isClosed) this.emit("changed");
  }
}

/** Finds the session that was wished for, and from then on stays with its Pi. */
export function locateByWish(wish: Wish): Locate {
  let lostAt: number | undefined;
  return async (last) => {
    const samePi = (await liveSessions()).filter(({ pid }) => pid === last?.pid);
    lostAt = samePi.length > 0 ? undefined : (lostAt ?? performance.now());
    if (lostAt === undefined)
      return [samePi.find(({ id }) => id === last?.id) ?? samePi[0]].flatMap((each) => each ?? []);
    return last && send(last.pid, 0) && performance.now() - lostAt < SWITCH_MS ? [] : candidateSessions(wish);
  };
}
