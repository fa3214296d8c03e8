import { setTimeout as sleep } from "node:timers/promises";
import type {
  BoundaryResult,
  BoundaryState,
  CustomMessageEntryDraft,
  MessageEndEvent,
} from "@earendil-works/pi-coding-agent";
import type { OpenMonitor } from "../src/engine/protocol.ts";
import { describeAll, describeGone } from "../src/store/describe.ts";
import { timerClock } from "../src/time/clock.ts";
import { type Digest, digestText, fitList, type Section } from "../src/wakes/digest.ts";
import type { RunOutcome } from "../src/wakes/holds.ts";
import { Courier } from "./courier.ts";
import { PrintRun } from "./print-mode.ts";
import { PromptWatch } from "./prompt-watch.ts";
import type { Session } from "./session.ts";

export const WAKE_TYPE = "pi-monitors";
const HANDLER_PATIENCE_MS = 500;

/** Stored in Pi's session files with each of our messages. */
export interface WakeDetails {
  digestId?: string;
  titles: string[];
}

type Message = Omit<CustomMessageEntryDraft, "type">;

/** Ties the courier to Pi: which events mean what, and which kind of message goes when. */
export class Delivery {
  readonly courier: Courier;
  readonly prompts: PromptWatch;
  private lastAnswerFailed = false;
  /** In a print run a note waits for the next wake, since Pi prints nothing unless the last message is the model's. */
  private heldNotes: Message[] = [];
  /** Notes that Pi has been given, of which the engine may not have heard yet. */
  private sentNoteIds: string[] = [];
  /** The wake that is on its way. Pi reads this very object when it records it, so a revision changes it in place. */
  private outgoing: CustomMessageEntryDraft | undefined;

  constructor(private readonly session: Session) {
    const { pi } = session;
    const courier = new Courier(
      {
        inbox: () => session.live?.client.call,
        isDue: (occasion) => session.live?.status.due[occasion] === true,
        isIdle: () => this.isIdle(),
        startRun: (digest) => pi.sendMessage(messageOf(digest), { triggerTurn: true, deliverAs: "followUp" }),
        handedOver: (digest) => this.handedOver(digest),
        hasRecorded: (id) => this.hasRecorded(id),
        inBackground: (work) => session.inBackground(work),
      },
      session.guard,
      timerClock,
    );
    this.courier = courier;
    this.prompts = new PromptWatch(pi, { isWaking: () => courier.isWaking, promptEnded: () => courier.poke() });
    const printRun = new PrintRun(session, courier, timerClock);
    session.closing.addEventListener("abort", () => courier.close());

    pi.on("input", ({ source }) => {
      if (source !== "extension") this.userSpoke();
    });
    pi.on("before_agent_start", (event) => {
      courier.runStarting(event.messageType === "custom" ? digestIdOf(event.message) : undefined);
      for (const note of this.takeNotes()) pi.sendMessage(note, { triggerTurn: false });
    });
    pi.on("agent_start", () => courier.runStarted());
    pi.on("message_end", ({ message }) => {
      if (message.role === "assistant") this.lastAnswerFailed = message.stopReason === "error";
      courier.messageRecorded(digestIdOf(message), message.role === "assistant" ? message.usage.totalTokens : 0);
      return this.revised(message);
    });
    pi.on("turn_end", async (event) => {
      const { live } = session;
      if (!live || event.outcome !== "completed" || session.ctx.signal?.aborted) return undefined;
      const hasToolResults = event.toolResults.length > 0;
      if (hasToolResults || session.ctx.hasPendingMessages()) {
        for (const note of this.takeNotes()) pi.sendMessage(note, { triggerTurn: false });
      }
      if (!hasToolResults || this.isPiAskActive()) return undefined;
      return this.continueWith(event, await courier.takeForRun("mid-run", session.ctx.signal));
    });
    pi.on("agent_before_settle", async (event) => {
      if (!session.live || session.isAttended || event.outcome === "aborted" || event.continue) return undefined;
      await courier.answered(event.outcome);
      return this.continueWith(event, await printRun.nextWake(event.outcome === "error"));
    });
    pi.on("agent_settled", ({ aborted }) => {
      const outcome: RunOutcome = aborted ? "aborted" : this.lastAnswerFailed ? "error" : "completed";
      courier.runSettled(outcome);
    });
    pi.on("session_compact", () => this.briefly(this.tellOfLive(false)));
    pi.on("session_tree", () => this.briefly(this.tellOfLive(true)));
  }

  userSpoke(): void {
    this.session.inBackground(this.session.live?.client.call.userSpoke());
  }

  tellOfGone(monitors: OpenMonitor[]): void {
    if (monitors.length === 0) return;
    const title = "The session was closed, so these monitors are gone";
    this.session.pi.sendMessage(noteOf([{ title, paragraphs: fitList(describeGone(monitors)) }]), {
      triggerTurn: false,
    });
  }

  /** `evenIfNone`: the branch that the model now sees may speak of monitors that have ended since. */
  private async tellOfLive(evenIfNone: boolean): Promise<void> {
    const snapshot = await this.session.live?.client.call.snapshot();
    if (!snapshot || this.session.closing.aborted) return;
    const monitors = snapshot.monitors.filter(({ phase }) => phase.status === "running");
    const lines = describeAll({ monitors, loops: snapshot.loops }, snapshot.takenAt);
    if (lines.length === 0 && !evenIfNone) return;
    const title =
      lines.length > 0 ? "These monitors and loops are live, and need no answer" : "No monitor or loop is live";
    const note = noteOf([{ title, paragraphs: fitList(lines) }]);
    if (this.session.isAttended) this.session.pi.sendMessage(note, { triggerTurn: false });
    else this.heldNotes = [note];
  }

  private continueWith({ entries }: BoundaryState, digest: Digest | undefined): BoundaryResult | undefined {
    if (!digest || !this.outgoing) return undefined;
    const notes = this.takeNotes().map((note) => ({ type: "custom_message" as const, ...note }));
    return { entries: [...entries, ...notes, this.outgoing], continue: true };
  }

  private handedOver(digest: Digest | undefined): void {
    this.session.host.lastSent = digest?.fires ?? [];
    if (!digest) this.outgoing = undefined;
    else if (this.outgoing && digestIdOf(this.outgoing) === digest.id) Object.assign(this.outgoing, messageOf(digest));
    else this.outgoing = { type: "custom_message", ...messageOf(digest) };
  }

  /** A wake that starts a run has been copied by Pi, and can be changed for the last time as it is recorded. */
  private revised(message: MessageEndEvent["message"]): { message: MessageEndEvent["message"] } | undefined {
    const { outgoing } = this;
    if (!outgoing || message.role !== "custom" || digestIdOf(message) !== digestIdOf(outgoing)) return undefined;
    if (message.content === outgoing.content) return undefined;
    return { message: { ...message, content: outgoing.content, details: outgoing.details } };
  }

  /** Notes are taken only just before a request, so that they are true, and so that many make one message. */
  private takeNotes(): Message[] {
    const { session } = this;
    const pending = session.live?.status.notes ?? [];
    const fresh = pending.filter(({ id }) => !this.sentNoteIds.includes(id));
    const messages = this.heldNotes.splice(0);
    if (fresh.length === 0) return messages;
    this.sentNoteIds = pending.map(({ id }) => id);
    session.inBackground(session.live?.client.call.confirmNotes(this.sentNoteIds));
    return [...messages, noteOf(fresh)];
  }

  /** Pi waits for a handler, and must not wait long for an engine that is stuck. */
  private async briefly(work: Promise<void>): Promise<void> {
    this.session.inBackground(work);
    await Promise.race([Promise.allSettled([work]), sleep(HANDLER_PATIENCE_MS, undefined, { ref: false })]);
  }

  private isIdle(): boolean {
    const { session } = this;
    if (!session.isAttended || this.prompts.isPromptUnderWay) return false;
    return session.ctx.isIdle() && !session.ctx.hasPendingMessages() && !this.isPiAskActive();
  }

  /** The pi-ask extension also changes the active tools, so wakes wait while its guard is up. */
  private isPiAskActive(): boolean {
    const probe: { active?: boolean } = {};
    if (this.session.live) this.session.pi.events.emit("pi-ask:guard:probe", probe);
    return probe.active === true;
  }

  private hasRecorded(digestId: string): boolean {
    const branch = this.session.ctx.sessionManager.getBranch();
    return branch.findLast((entry) => entry.type === "custom_message" && digestIdOf(entry) === digestId) !== undefined;
  }
}

function messageOf({ id, text, titles }: Digest): Message {
  return {
    customType: WAKE_TYPE,
    content: text,
    display: true,
    details: { digestId: id, titles } satisfies WakeDetails,
  };
}

function noteOf(sections: Section[]): Message {
  const details: WakeDetails = { titles: sections.map(({ title }) => title) };
  return { customType: WAKE_TYPE, content: digestText(sections), display: true, details };
}

function digestIdOf(message: object): string | undefined {
  const { customType, details } = message as Partial<Message>;
  return customType === WAKE_TYPE ? (details as WakeDetails | undefined)?.digestId : undefined;
}
