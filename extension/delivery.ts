import { setTimeout as sleep } from "node:timers/promises";
import type {
  BoundaryResult,
  BoundaryState,
  CustomMessageEntryDraft,
  ExtensionContext,
  MessageEndEvent,
  TurnEndEvent,
} from "@earendil-works/pi-coding-agent";
import { type Message, notesMessage } from "../src/agent/message.ts";
import { type LastRun, liveNote } from "../src/agent/session-notes.ts";
import { unlessAborted } from "../src/time/abort.ts";
import { timerClock, unrefClock } from "../src/time/clock.ts";
import type { Digest, Fire } from "../src/wakes/source.ts";
import type { SessionContext } from "./context.ts";
import { Courier } from "./courier.ts";
import { detailsOf, noteEntry, wakeEntry } from "./messages.ts";
import { PrintRun } from "./print-mode.ts";
import { PromptWatch } from "./prompt-watch.ts";

/** Pi waits for a handler, and must not wait long for an engine that is stuck. */
const HANDLER_PATIENCE_MS = 500;
/** Adopting may have to start an engine first. */
const PREPARATION_PATIENCE_MS = 3000;
const EDITING_TOOLS = ["edit", "write"];

type AgentMessage = MessageEndEvent["message"];

/** Ties the courier to Pi: which events mean what, and which kind of message goes when. */
export class Delivery {
  readonly courier: Courier;
  readonly prompts: PromptWatch;
  /** When the agent last changed a file. What it changes through bash cannot be seen. */
  lastEditAt: number | undefined;
  private lastAnswerFailed = false;
  /** In a print run a note waits for the next request, since Pi prints nothing unless the last message is the model's. */
  private heldNotes: Message[] = [];
  /** Notes that Pi has been given, of which their engine may not have heard yet. */
  private sentNoteIds = new Set<string>();
  /** The wake that is on its way. Pi reads this very object when it records it, so a revision changes it in place. */
  private outgoing: CustomMessageEntryDraft | undefined;
  /** Work whose notes the next run should have. */
  private preparation: Promise<void> | undefined;

  constructor(private readonly session: SessionContext) {
    const { pi } = session;
    const courier = new Courier(
      {
        inbox: () => (session.status ? session.host.inboxes : undefined),
        isDue: (occasion) => session.status?.due[occasion] === true,
        isIdle: () => this.isIdle(),
        mask: (digest) => this.mask(digest),
        startRun: (digest) => pi.sendMessage(wakeEntry(digest), { triggerTurn: true, deliverAs: "followUp" }),
        handedOver: (digest) => this.handedOver(digest),
        hasRecorded: (id) => this.hasRecorded(id),
        inBackground: (work) => session.inBackground(work),
      },
      session.guard,
      unrefClock,
    );
    this.courier = courier;
    this.prompts = new PromptWatch(pi, {
      isWaking: () => courier.isWaking,
      isReadOnly: () => session.guard.isEngaged,
      promptEnded: () => courier.poke(),
    });
    const printRun = new PrintRun(session, courier, timerClock);

    pi.on("input", ({ source }) => {
      if (source !== "extension") this.userSpoke();
    });
    pi.on("before_agent_start", async (event) => {
      courier.runStarting(event.messageType === "custom" ? detailsOf(event.message)?.digestId : undefined);
      if (this.preparation) await briefly(this.preparation, PREPARATION_PATIENCE_MS);
      this.preparation = undefined;
      await this.sendPendingNotes();
    });
    pi.on("agent_start", () => courier.runStarted());
    pi.on("message_end", ({ message }) => {
      if (message.role === "assistant") this.lastAnswerFailed = message.stopReason === "error";
      courier.messageEnded(message.role === "assistant" ? message.usage.totalTokens : 0);
      return this.revised(message);
    });
    pi.on("tool_execution_start", ({ parentToolCallId }) => {
      if (!parentToolCallId && session.status?.open.length) session.inBackground(session.host.inboxes.toolCalled());
    });
    pi.on("tool_execution_end", ({ toolName, isError }) => {
      if (isError || !EDITING_TOOLS.includes(toolName)) return;
      this.lastEditAt = Date.now();
      if (session.status) session.inBackground(session.host.inboxes.fileEdited());
    });
    pi.on("turn_end", (event) => this.betweenTurns(event));
    pi.on("agent_before_settle", async (event) => {
      if (!session.status || session.isAttended || event.outcome === "aborted" || event.continue) return undefined;
      await courier.answered(event.outcome);
      return this.continueWith(event, await printRun.nextWake(event.outcome === "error"));
    });
    pi.on("agent_settled", ({ aborted }) => {
      if (aborted) courier.runSettled("aborted");
      else courier.runSettled(this.lastAnswerFailed ? "error" : "completed");
    });
    pi.on("session_compact", () => this.tellOfLive());
    pi.on("session_tree", (_, ctx) => {
      if (session.status) session.inBackground(session.host.inboxes.branchChanged());
      return this.tellOfLive(lastRunOf(ctx));
    });
  }

  userSpoke(): void {
    this.courier.userSpoke();
  }

  /** A note of the session's own, which no engine holds. */
  sendNote(note: Message): void {
    if (this.session.isAttended) this.session.pi.sendMessage(noteEntry(note), { triggerTurn: false });
    else this.heldNotes.push(note);
  }

  beforeNextRun(work: Promise<void>): void {
    this.session.inBackground(work);
    this.preparation = work;
  }

  /** The loop wakes in the last message of this session that had any. */
  lastFires({ sessionManager }: ExtensionContext): Fire[] {
    const last = sessionManager.getEntries().findLast((entry) => detailsOf(entry)?.fires);
    return (last && detailsOf(last)?.fires) ?? [];
  }

  close(): void {
    this.courier.close();
  }

  private async betweenTurns(event: TurnEndEvent): Promise<BoundaryResult | undefined> {
    const { session } = this;
    if (!session.status || event.outcome !== "completed" || session.ctx.signal?.aborted) return undefined;
    const hasToolResults = event.toolResults.length > 0;
    // The wake has been answered, and Pi goes on to a queued prompt in the same run.
    if (!hasToolResults && session.ctx.hasPendingMessages()) session.guard.release();
    if (hasToolResults || session.ctx.hasPendingMessages()) {
      await unlessAborted(this.sendPendingNotes(), session.ctx.signal, () => undefined);
    }
    if (!hasToolResults || this.isPiAskActive()) return undefined;
    return this.continueWith(event, await this.courier.takeForRun("mid-run", session.ctx.signal));
  }

  /** `branch` is the one that the model now sees, which may speak of monitors that have ended since. */
  private async tellOfLive(branch?: LastRun): Promise<void> {
    const { session } = this;
    if (!session.status) return;
    const telling = session.project.snapshot().then((snapshot) => {
      const note = liveNote(snapshot, branch);
      if (note && !session.closing.aborted) this.sendNote(note);
    });
    session.inBackground(telling);
    await briefly(telling);
  }

  private async continueWith(
    { entries }: BoundaryState,
    digest: Digest | undefined,
  ): Promise<BoundaryResult | undefined> {
    if (!digest) return undefined;
    const notes = await this.takeNotes();
    const wake = this.outgoing && detailsOf(this.outgoing)?.digestId === digest.id ? this.outgoing : wakeEntry(digest);
    return { entries: [...entries, ...notes.map(noteEntry), wake], continue: true };
  }

  private async mask(digest: Digest): Promise<Digest> {
    const { masking } = this.session;
    const parts = digest.parts.map(async (part) => ({ ...part, section: await masking.section(part.section) }));
    return { ...digest, parts: await Promise.all(parts) };
  }

  private handedOver(digest: Digest | undefined): void {
    const { outgoing } = this;
    if (digest && outgoing && detailsOf(outgoing)?.digestId === digest.id) Object.assign(outgoing, wakeEntry(digest));
    else this.outgoing = digest && wakeEntry(digest);
  }

  /** A wake that starts a run has been copied by Pi, and can be changed for the last time as it is recorded. */
  private revised(message: AgentMessage): { message: AgentMessage } | undefined {
    const { outgoing } = this;
    if (!outgoing || message.role !== "custom" || message.content === outgoing.content) return undefined;
    if (detailsOf(message)?.digestId !== detailsOf(outgoing)?.digestId) return undefined;
    return { message: { ...message, content: outgoing.content, details: outgoing.details } };
  }

  private async sendPendingNotes(): Promise<void> {
    for (const note of await this.takeNotes()) this.session.pi.sendMessage(noteEntry(note), { triggerTurn: false });
  }

  /** An engine's notes are taken only just before a request, so that they are true, and so that many make one message. */
  private async takeNotes(): Promise<Message[]> {
    const { session } = this;
    const pending = session.status?.notes ?? [];
    const ids = pending.map(({ id }) => id);
    const fresh = pending.filter(({ id }) => !this.sentNoteIds.has(id));
    if (ids.length > 0) this.sentNoteIds = new Set(ids);
    const masked = await Promise.all(fresh.map((note) => session.masking.section(note)));
    if (session.closing.aborted) return [];
    if (ids.length > 0) session.inBackground(session.host.inboxes.confirmNotes(ids));
    return [...this.heldNotes.splice(0), ...(masked.length > 0 ? [notesMessage(masked)] : [])];
  }

  private isIdle(): boolean {
    const { session } = this;
    if (!session.isAttended || this.prompts.isPromptUnderWay) return false;
    return session.ctx.isIdle() && !session.ctx.hasPendingMessages() && !this.isPiAskActive();
  }

  /** The pi-ask extension also changes the active tools, so wakes wait while its guard is up. */
  private isPiAskActive(): boolean {
    const probe: { active?: boolean } = {};
    if (this.session.status) this.session.pi.events.emit("pi-ask:guard:probe", probe);
    return probe.active === true;
  }

  private hasRecorded(digestId: string): boolean {
    const branch = this.session.ctx.sessionManager.getBranch();
    return branch.findLast((entry) => detailsOf(entry)?.digestId === digestId) !== undefined;
  }
}

async function briefly(work: Promise<unknown>, ms = HANDLER_PATIENCE_MS): Promise<void> {
  await Promise.race([Promise.allSettled([work]), sleep(ms, undefined, { ref: false })]);
}

function lastRunOf({ sessionManager }: ExtensionContext): LastRun {
  const said = sessionManager.getBranch().filter(({ type }) => type === "message" || type === "custom_message");
  const opening = said.findLast((entry) => entry.type !== "message" || entry.message.role === "user");
  const timeOf = (entry?: { timestamp: string }): number => (entry ? Date.parse(entry.timestamp) : 0);
  return { beganAt: timeOf(opening), endedAt: timeOf(said.at(-1)) };
}
