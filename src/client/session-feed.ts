import { setTimeout as sleep } from "node:timers/promises";
import type { Outsider } from "../monitors/spec.ts";
import type { Snapshot } from "../state/views.ts";
import { messageOf } from "../system/errors.ts";
import { SECOND } from "../time/duration.ts";
import type { Target } from "./find.ts";
import { Project } from "./project.ts";
import { Visitor } from "./visitor.ts";

/** An engine ends the pause when it has something new. Without that, ages and CPU still move each second. */
const PAUSES_MS = { inSight: SECOND, withoutEngine: 250, outOfSight: 2 * SECOND };

export function keyOf({ project, listing }: Target): string {
  return JSON.stringify([project, listing?.folder, listing?.id]);
}

/** Keeps the latest snapshot of one session, or of a project in which no Pi is open. */
export class SessionFeed {
  readonly key: string;
  readonly project: Project;
  /** The last snapshot that could be read. A failed read leaves it, since it does not mean that the monitors are gone. */
  snapshot: Snapshot | undefined;
  /** Why the latest read failed, if it did. */
  failure: string | undefined;
  private readonly visitor: Visitor;
  private pause = new AbortController();
  private isClosed = false;

  constructor(
    public target: Target,
    bundle: string,
    asker: Outsider,
    private isInSight: boolean,
    private readonly changed: () => void,
  ) {
    this.key = keyOf(target);
    this.visitor = new Visitor(target, bundle, { changed: () => this.pause.abort() });
    this.project = new Project(this.visitor, asker);
    void this.follow();
  }

  /** Only for rows that show is it worth having processes and ports looked up. */
  setInSight(isInSight: boolean): void {
    if (isInSight && !this.isInSight) this.pause.abort();
    this.isInSight = isInSight;
  }

  async refresh(): Promise<void> {
    const before = { snapshot: this.snapshot, failure: this.failure };
    try {
      this.snapshot = await this.project.snapshot({ isInSight: this.isInSight });
      this.failure = undefined;
    } catch (error) {
      this.failure = messageOf(error);
    }
    const isUnchanged = isEmpty(before.snapshot) && isEmpty(this.snapshot) && this.failure === before.failure;
    if (!this.isClosed && !isUnchanged) this.changed();
  }

  close(): void {
    this.isClosed = true;
    this.pause.abort();
    this.visitor.close();
  }

  private async follow(): Promise<void> {
    while (!this.isClosed) {
      this.pause = new AbortController();
      await this.refresh();
      await Promise.allSettled([sleep(this.pauseMs, undefined, { signal: this.pause.signal })]);
    }
  }

  private get pauseMs(): number {
    if (!this.isInSight) return PAUSES_MS.outOfSight;
    return isEmpty(this.snapshot) ? PAUSES_MS.withoutEngine : PAUSES_MS.inSight;
  }
}

function isEmpty(snapshot: Snapshot | undefined): boolean {
  return snapshot !== undefined && snapshot.session.enginePid === undefined && snapshot.monitors.length === 0;
}
