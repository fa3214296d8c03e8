import { describeTime } from "../state/describe.ts";
import { checkSizes, knownIds, MAX_LOOPS, parseId } from "../state/limits.ts";
import type { LoopView } from "../state/views.ts";
import { messageOf, quote } from "../system/errors.ts";
import { cleanText } from "../text/text.ts";
import { Alarm } from "../time/alarm.ts";
import { SECOND } from "../time/duration.ts";
import { parseDuration } from "../time/parse-duration.ts";
import { Excerpt } from "../wakes/excerpt.ts";
import { globOf } from "./events.ts";
import { FileTriggers } from "./file-triggers.ts";
import { Loop, type LoopState, type Roster } from "./loop.ts";
import { type LoopRequest, loopOf } from "./request.ts";
import type { SavedLoop, SavedLoops } from "./saved-loop.ts";
import { Saver } from "./saver.ts";
import type { Services } from "./services.ts";
import { eventOf } from "./trigger.ts";

/** Timers know nothing of sleep or of a clock that is set, so the wall clock is looked at this often. */
const LONGEST_WAIT_MS = SECOND;
const BY_USER = "by the user";

export type LoopAction = "pause" | "resume" | "delete" | "fire";

export interface LoopUpdate {
  status: "continue" | "paused" | "completed";
  state?: string;
  nextInterval?: string;
  prompt?: string;
}

export interface CreatedLoop {
  loop: LoopView;
  recurring: boolean;
  /** An active loop with the same trigger and prompt. */
  twinId?: string;
}

/** The session's loops: their ids, their limit, the one timer that drives them, and the events that fire them. */
export class Scheduler implements Roster {
  private readonly loops = new Map<string, Loop>();
  private readonly alarm: Alarm;
  private readonly saver: Saver;
  private readonly files: FileTriggers;
  /** Wall time less awake time, which changes only when the clock jumps or the machine sleeps. */
  private clockOffset: number;
  lastId: number;

  constructor(
    { nextId, loops }: { nextId: number; loops: LoopState[] },
    write: (saved: SavedLoops) => void,
    private readonly services: Services,
  ) {
    const { clock } = services;
    this.alarm = new Alarm(clock, () => this.advance());
    this.saver = new Saver(
      () => write({ nextId: this.lastId + 1, loops: this.all.map((loop) => loop.saved) }),
      services,
    );
    this.files = new FileTriggers(services, {
      changed: (glob, report) => this.emit(`file:${glob}`, report),
      failed: (glob, reason) => this.blind(glob, reason),
    });
    this.clockOffset = clock.now() - clock.awake();
    this.lastId = Math.max(nextId - 1, ...loops.map(({ saved }) => Number(saved.id)));
    for (const loop of loops) this.add(loop).start();
    this.advance();
  }

  get all(): Loop[] {
    return [...this.loops.values()];
  }

  get problem(): string | undefined {
    return this.saver.problem;
  }

  /** The events that an active loop waits for. */
  get events(): string[] {
    return [...new Set(this.all.flatMap((loop) => (loop.isActive && eventOf(loop.saved.trigger)) || []))];
  }

  find(id: string): Loop | undefined {
    return this.loops.get(id);
  }

  /** Throws what `create` would refuse, as far as that can be known without trying. */
  check(request: LoopRequest): SavedLoop {
    const saved = loopOf(request, String(this.lastId + 1), this.services.clock.now());
    if (this.loops.size >= MAX_LOOPS)
      throw new Error(`There are ${MAX_LOOPS} loops, which is the limit. Delete one first.`);
    return saved;
  }

  async create(request: LoopRequest): Promise<CreatedLoop> {
    const glob = globOf(eventOf(this.check(request).trigger));
    // A jump of the clock that is past must not be applied to the new loop.
    this.advance();
    if (glob !== undefined) await this.files.prepare(glob);
    const saved = this.check(request);
    if (request.isFromAgent) saved.madeIn = this.services.inbox.isInWakeRun ? "wake-run" : "user-run";
    const identity = ({ trigger, prompt, check }: SavedLoop): string => JSON.stringify([trigger, prompt.trim(), check]);
    const twin = this.all.find((other) => other.isActive && identity(other.saved) === identity(saved));
    const loop = this.add({ saved });
    this.lastId++;
    try {
      this.saver.now();
    } catch (error) {
      this.loops.delete(saved.id);
      this.lastId--;
      throw new Error(
        `The loop could not be saved, so it was not created: ${messageOf(error)}. Fix that, and try again.`,
      );
    } finally {
      this.alarm.setIn(0);
    }
    loop.origin = request.origin;
    loop.start();
    this.services.bus.emit("edited", saved.id);
    return { loop: loop.view(), recurring: saved.recurring, twinId: twin?.saved.id };
  }

  manage(id: string, action: LoopAction, by: "agent" | "user"): LoopView {
    const loop = this.get(id);
    if (action === "fire" && !loop.isActive) throw new Error(`Loop #${loop.saved.id} is not active. Resume it first.`);
    if (action === "fire") loop.fireNow(by);
    else if (action === "pause") loop.pause(by === "user" ? BY_USER : "by the agent");
    else if (action === "resume") loop.resume();
    else this.discard(loop);
    this.save();
    return loop.view();
  }

  update(id: string, update: LoopUpdate): LoopView {
    checkSizes(update);
    const loop = this.get(id);
    const { saved } = loop;
    if (!loop.isGoal) {
      throw new Error(
        `Loop #${saved.id} is not a goal, and needs no LoopUpdate. LoopDelete pauses, resumes or deletes it.`,
      );
    }
    const waitMs = update.status === "continue" ? this.waitOf(saved, update.nextInterval) : 0;
    saved.state = update.state ?? saved.state;
    if (update.prompt !== undefined && update.prompt.trim() !== saved.prompt.trim()) {
      saved.prompt = update.prompt;
      saved.promptBy = "agent";
    }
    if (update.status === "completed") this.discard(loop);
    // A pause by the user during the run outranks the model's wish to go on, and nothing outranks the expiry.
    else if (saved.pauseReason === BY_USER || saved.pending?.expired) this.changed(loop);
    else if (update.status === "paused") loop.pauseAsBlocked();
    else loop.continueIn(waitMs);
    this.save();
    return loop.view();
  }

  /** Fires the loops that wait for this event, and returns how many. No loop hears what it has caused itself. */
  emit(name: string, payload: string, cause: { toolCallId?: string; loopId?: unknown } = {}): number {
    const isHeard = ({ saved, origin }: Loop): boolean => {
      const event = eventOf(saved.trigger);
      const isSame = globOf(name) === undefined ? event?.toLowerCase() === name.toLowerCase() : event === name;
      return isSame && saved.id !== cause.loopId && (origin === undefined || origin !== cause.toolCallId);
    };
    const listeners = this.all.filter(isHeard);
    const bounded = listeners.length > 0 ? Excerpt.of(cleanText(payload)).render() : "";
    return listeners.filter((loop) => loop.hear(bounded)).length;
  }

  changed(loop: Loop): void {
    this.saver.soon();
    this.alarm.setIn(0);
    this.services.bus.emit("edited", loop.saved.id);
  }

  save(): void {
    this.saver.flush();
  }

  remove(loop: Loop): void {
    loop.close();
    this.loops.delete(loop.saved.id);
    this.services.inbox.forget(loop);
    this.changed(loop);
  }

  close(): void {
    for (const loop of this.all) loop.close();
    this.files.keepOnly([]);
    this.alarm.clear();
    this.save();
  }

  private add(state: LoopState): Loop {
    const loop = new Loop(state, this, this.services);
    this.loops.set(state.saved.id, loop);
    return loop;
  }

  private discard(loop: Loop): void {
    loop.withdraw();
    this.remove(loop);
  }

  private get(givenId: string): Loop {
    const id = parseId("loop", givenId);
    const loop = this.loops.get(id);
    if (loop) return loop;
    const cause = Number(id) >= 1 && Number(id) <= this.lastId ? `Loop #${id} has ended` : `There is no loop #${id}`;
    throw new Error(`${cause}. ${knownIds("loop", [...this.loops.keys()])}`);
  }

  private waitOf({ expiresAt }: SavedLoop, interval: string | undefined): number {
    const ms = interval === undefined ? 0 : parseDuration("nextInterval", interval);
    const at = this.services.clock.now() + ms;
    if (ms > 0 && at > (expiresAt ?? 8e15)) {
      throw new Error(
        `nextInterval ${quote(interval)} ends after the loop expires, on ${describeTime(expiresAt ?? 0)}. Give a shorter one.`,
      );
    }
    if (ms > 0 && ms < SECOND)
      throw new Error(`nextInterval ${quote(interval)} is too short. Give 1s or more, or leave it out.`);
    return ms;
  }

  /** A glob can no longer be watched, and its loops must not pass for ones that have seen no change. */
  private blind(glob: string, reason: string): void {
    for (const loop of this.all.filter((each) => each.isActive && eventOf(each.saved.trigger) === `file:${glob}`)) {
      loop.pauseForFault(reason);
    }
  }

  private advance(): void {
    const { clock } = this.services;
    const now = clock.now();
    const wentBack = this.clockOffset - (now - clock.awake());
    this.clockOffset -= wentBack;
    for (const loop of this.all) {
      if (wentBack > SECOND) loop.clockWentBack(Math.round(wentBack), now);
      if (loop.nextMoment <= now) loop.advance(now);
    }
    this.files.keepOnly(this.events.flatMap((event) => globOf(event) ?? []));
    const wait = Math.min(LONGEST_WAIT_MS, ...this.all.map((loop) => loop.nextMoment - clock.now()));
    if (this.loops.size > 0) this.alarm.setIn(wait);
  }
}
