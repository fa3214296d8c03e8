import type { BoundaryResult, BoundaryState, CustomMessageEntryDraft } from "@earendil-works/pi-coding-agent";
import type { OpenMonitor } from "../src/engine/protocol.ts";
import { describeAll, describeGone } from "../src/store/describe.ts";
import { timerClock } from "../src/time/clock.ts";
import { type Digest, digestText } from "../src/wakes/digest.ts";
import type { RunOutcome } from "../src/wakes/holds.ts";
import { Courier } from "./courier.ts";
import { PrintRun } from "./print-mode.ts";
import type { Session } from "./session.ts";

export const WAKE_TYPE = "pi-monitors";

/** Stored in Pi's session files with each of our messages. */
export interface WakeDetails {
  digestId?: string;
  titles: string[];
}

type Message = Omit<CustomMessageEntryDraft, "type">;

/** Ties the courier to Pi: which events mean what, and which kind of message goes when. */
export class Delivery {
  readonly courier: Courier;
  private lastAnswerFailed = false;
  /** In a print run a note waits for the next wake, since Pi prints nothing unless the last message is the model's. */
  private notes: Message[] = [];

  constructor(private readonly session: Session) {
    const { pi } = session;
    const courier = new Courier(
      {
        inbox: () => session.live?.client.call,
        isDue: (occasion) => session.live?.status.due[occasion] === true,
        isIdle: () => this.isIdle(),
        startRun: (digest) => pi.sendMessage(messageOf(digest), { triggerTurn: true, deliverAs: "followUp" }),
        handedOver: (digest) => Object.assign(session.host, { lastSent: digest?.fires ?? [] }),
        hasRecorded: (id) => this.hasRecorded(id),
        inBackground: (work) => session.inBackground(work),
      },
      session.guard,
      timerClock,
    );
    this.courier = courier;
    const printRun = new PrintRun(session, courier, timerClock);
    session.closing.addEventListener("abort", () => courier.close());

    pi.on("input", ({ source }) => courier.userTyped(source !== "extension"));
    pi.on("before_agent_start", (event) =>
      courier.runStarting(event.messageType === "custom" ? digestIdOf(event.message) : undefined),
    );
    pi.on("agent_start", () => courier.runStarted());
    pi.on("message_end", ({ message }) => {
      if (message.role === "assistant") this.lastAnswerFailed = message.stopReason === "error";
      courier.messageRecorded(digestIdOf(message), message.role === "assistant" ? message.usage.totalTokens : 0);
    });
    pi.on("turn_end", async (event) => {
      const goesOn =
        event.outcome === "completed" && event.toolResults.length > 0 && session.live && !session.ctx.signal?.aborted;
      return goesOn && !this.isPiAskActive()
        ? this.continueWith(event, await courier.takeForRun("mid-run"))
        : undefined;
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
    pi.on("session_compact", () => this.tellOfLive(false));
    pi.on("session_tree", () => this.tellOfLive(true));
  }

  tellOfGone(monitors: OpenMonitor[]): void {
    if (monitors.length === 0) return;
    this.session.pi.sendMessage(noteOf("The session was closed, so these monitors are gone", describeGone(monitors)), {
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
    const note = noteOf(
      lines.length > 0 ? "These monitors and loops are live, and need no answer" : "No monitor or loop is live",
      lines,
    );
    if (this.session.isAttended) this.session.pi.sendMessage(note, { triggerTurn: false });
    else this.notes = [note];
  }

  private continueWith({ entries }: BoundaryState, digest: Digest | undefined): BoundaryResult | undefined {
    if (!digest) return undefined;
    const messages = [...this.notes.splice(0), messageOf(digest)];
    return {
      entries: [...entries, ...messages.map((message) => ({ type: "custom_message" as const, ...message }))],
      continue: true,
    };
  }

  private isIdle(): boolean {
    const { session } = this;
    return session.isAttended && session.ctx.isIdle() && !session.ctx.hasPendingMessages() && !this.isPiAskActive();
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

function noteOf(title: string, paragraphs: string[]): Message {
  const details: WakeDetails = { titles: [title] };
  return { customType: WAKE_TYPE, content: digestText([{ title, paragraphs }]), display: true, details };
}

function digestIdOf(message: object): string | undefined {
  const { customType, details } = message as Partial<Message>;
  return customType === WAKE_TYPE ? (details as WakeDetails | undefined)?.digestId : undefined;
}
