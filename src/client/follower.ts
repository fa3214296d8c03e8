import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { send } from "../process/terminate.ts";
import { liveListings } from "../registry/listings.ts";
import type { Snapshot } from "../state/views.ts";
import { messageOf } from "../system/errors.ts";
import { SECOND } from "../time/duration.ts";
import { candidateTargets, type Target, type Wish } from "./find.ts";
import { Project } from "./project.ts";
import { Visitor } from "./visitor.ts";

const LOOK_AGAIN_MS = 200;
/** Between `/new` and its session, a Pi has none. It is given this long before another Pi is considered. */
const SWITCH_MS = 3000;

export type Link =
  | { state: "connecting" | "waiting" }
  | { state: "failed"; reason: string }
  | { state: "choosing"; targets: Target[] }
  | { state: "live"; project: Project; snapshot: Snapshot };

/** What a dashboard could show, given what it showed last or the user chose. */
export type Locate = (last: Target | undefined) => Promise<Target[]>;

/** The store that a dashboard reads: it finds a session, keeps its latest snapshot, and finds it again when it goes. */
export class Follower extends EventEmitter<{ changed: [] }> {
  link: Link = { state: "connecting" };
  private last: Target | undefined;
  private visit: { key: string; visitor: Visitor; project: Project } | undefined;
  private locatedAt = Number.NEGATIVE_INFINITY;
  private pause = new AbortController();
  private isClosed = false;

  constructor(
    private readonly locate: Locate,
    private readonly bundle: string,
  ) {
    super();
    void this.follow();
  }

  choose(target: Target): void {
    this.last = target;
    this.pause.abort();
  }

  async refresh(): Promise<void> {
    if (this.link.state === "live") await this.show(this.link.project);
    else this.pause.abort();
  }

  close(): void {
    this.isClosed = true;
    this.pause.abort();
    this.leave();
  }

  /** An engine ends the pause when it has something new. Without that, ages and CPU still move each second. */
  private async follow(): Promise<void> {
    while (!this.isClosed) {
      this.pause = new AbortController();
      try {
        if (this.link.state !== "live" || performance.now() - this.locatedAt >= SECOND) await this.relocate();
        if (this.visit) await this.show(this.visit.project);
      } catch (error) {
        this.leave();
        this.set({ state: "failed", reason: messageOf(error) });
      }
      const ms = this.link.state === "live" || this.link.state === "failed" ? SECOND : LOOK_AGAIN_MS;
      await Promise.allSettled([sleep(ms, undefined, { signal: this.pause.signal })]);
    }
  }

  private async relocate(): Promise<void> {
    const targets = await this.locate(this.last);
    const [target] = targets;
    this.locatedAt = performance.now();
    if (this.isClosed) return;
    if (!target || targets.length > 1) {
      this.leave();
      this.set(target ? { state: "choosing", targets } : { state: "waiting" });
      return;
    }
    this.last = target;
    const key = JSON.stringify([target.project, target.listing?.folder, target.listing?.id]);
    if (this.visit?.key === key) return;
    this.leave();
    const visitor = new Visitor(target, this.bundle, { changed: () => this.pause.abort() });
    this.visit = { key, visitor, project: new Project(visitor) };
  }

  private async show(project: Project): Promise<void> {
    const snapshot = await project.snapshot(true);
    if (this.visit?.project === project) this.set({ state: "live", project, snapshot });
  }

  private leave(): void {
    this.visit?.visitor.close();
    this.visit = undefined;
  }

  private set(link: Link): void {
    this.link = link;
    if (!this.isClosed) this.emit("changed");
  }
}

/** Finds what was wished for. From then on it stays with that Pi or, while there is none, with that project. */
export function locateByWish(wish: Wish): Locate {
  let lostAt: number | undefined;
  return async (last) => {
    if (!last) return candidateTargets(wish);
    const pi = last.listing;
    const samePi = pi ? (await liveListings()).filter(({ pid, place }) => pid === pi.pid && place === pi.place) : [];
    const listing = samePi.find(({ id }) => id === pi?.id) ?? samePi[0];
    lostAt = listing ? undefined : (lostAt ?? performance.now());
    if (listing) return [{ project: listing.project, listing }];
    if (pi && send(pi.pid, 0) && performance.now() - (lostAt ?? 0) < SWITCH_MS) return [];
    const inProject = await candidateTargets({ cwd: last.project, purpose: "change" });
    const same = inProject.filter(({ project }) => project === last.project);
    return same.length > 0 ? same : candidateTargets(wish);
  };
}
