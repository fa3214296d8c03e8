import { appendFileSync } from "node:fs";
import { Courier } from "../../extension/courier.ts";
import { wakeEntry } from "../../extension/messages.ts";
import { PromptWatch } from "../../extension/prompt-watch.ts";
import { textOfSection } from "../../src/agent/message.ts";

/** A model of Pi's runs and prompts in one session, with the real courier and prompt watch. */
export class Agent {
  /** idle, starting, turn, settling or compacting. */
  phase = "idle";
  #sentNoteIds = new Set();

  constructor(world, session, host, clock) {
    this.world = world;
    this.session = session;
    this.host = host;
    const surroundings = {
      inbox: () => (host.inboxes.status && !host.isClosed ? host.inboxes : undefined),
      isDue: (occasion) => host.inboxes.status?.due[occasion] === true,
      isIdle: () => !prompts.isPromptUnderWay && (this.phase === "idle" || this.phase === "settling"),
      mask: async (digest) => digest,
      handedOver: (digest) => {
        this.outgoing = digest;
      },
      hasRecorded: (id) => session.recorded.has(id),
      inBackground: (work) => world.inBackground(work),
      startRun: (digest) => {
        if (this.phase === "settling") this.deferred = digest;
        else if (this.phase === "idle") this.#start(digest);
        else world.judge.fault(`a wake was sent while Pi was ${this.phase}`);
      },
    };
    const courier = new Courier(surroundings, { engage() {}, release() {}, isEngaged: false }, clock);
    const wakes = { isWaking: () => courier.isWaking, isReadOnly: () => false, promptEnded: () => courier.poke() };
    const prompts = new PromptWatch({}, wakes);
    const enterHooks = (options) =>
      new Promise((ended) => {
        this.inHooks = { options, ended };
      });
    class PiSession {
      prompt(_, options) {
        return enterHooks(options);
      }
    }
    prompts.start(PiSession, {}, new AbortController().signal);
    this.piSession = new PiSession();
    this.courier = courier;
  }

  get isAtRest() {
    return this.phase === "idle" && !this.inHooks;
  }

  /** Pi takes its next step. While it waits for one of our handlers, it takes none. */
  step(number) {
    if (this.isInHandler) return;
    if (this.phase === "starting") this.#beginTurn();
    else if (this.phase === "turn" && number % 2) this.world.inBackground(this.#betweenTurns());
    else if (this.phase === "turn") this.endRun("completed");
    else if (this.deferred) this.#start(this.deferred);
    else this.phase = "idle";
  }

  endRun(outcome, phase = "idle") {
    if (this.phase !== "turn" || this.isInHandler) return;
    this.world.judge.runEnded(this.session, outcome);
    this.phase = phase;
    this.courier.runSettled(outcome);
    this.promptEnded?.();
  }

  /** A run fails after `before_agent_start`, as its prompt is built: it records nothing, and raises no further event. */
  misfire() {
    if (this.phase !== "starting" || !this.starter) return;
    this.courier.runStarting(this.starter.id);
    this.phase = "idle";
  }

  prompt() {
    const isFromWake = this.starter && (this.phase === "starting" || this.phase === "turn");
    if (!this.inHooks && (this.phase === "idle" || isFromWake)) void this.piSession.prompt("go");
  }

  /** The input hooks, which can take any time, are done with the user's prompt. One in five times they swallow it. */
  hooksDone(number) {
    if (!this.inHooks || this.phase === "settling" || this.phase === "compacting") return;
    const { options, ended } = this.inHooks;
    this.inHooks = undefined;
    if (number % 5 === 0) return ended();
    this.world.judge.refill(this.session);
    this.courier.userSpoke();
    if (this.phase === "idle") {
      this.#start(undefined);
      this.promptEnded = ended;
      return;
    }
    if (!options?.streamingBehavior) this.world.judge.fault("the user's prompt was rejected");
    ended();
  }

  compact() {
    if (this.phase === "idle") this.phase = "compacting";
  }

  #start(starter) {
    this.phase = "starting";
    this.starter = starter;
    this.deferred = undefined;
  }

  #beginTurn() {
    this.courier.runStarting(this.starter?.id);
    this.#recordNotes();
    this.courier.runStarted();
    this.phase = "turn";
    if (!this.starter) return;
    this.courier.messageEnded(0);
    this.#record(this.starter);
  }

  async #betweenTurns() {
    this.#recordNotes();
    this.isInHandler = true;
    try {
      const digest = await this.courier.takeForRun("mid-run");
      if (digest) this.#record(digest);
    } finally {
      this.isInHandler = false;
    }
  }

  /** The wake arrives, in the version that Pi holds at this moment. The courier learns of that only later. */
  #record(sent) {
    const digest = this.outgoing?.id === sent.id ? this.outgoing : sent;
    const { session } = this;
    session.recorded.add(digest.id);
    const entry = wakeEntry(digest);
    session.lastFires = entry.details.fires ?? session.lastFires;
    appendFileSync(session.file, `${JSON.stringify(entry)}\n`);
    this.world.judge.wakeArrived(session, { text: entry.content });
  }

  #recordNotes() {
    const { inboxes } = this.host;
    const notes = inboxes.status?.notes ?? [];
    if (notes.length === 0) return;
    for (const note of notes) {
      if (!this.#sentNoteIds.has(note.id)) this.world.judge.noteArrived(textOfSection(note));
    }
    this.#sentNoteIds = new Set(notes.map(({ id }) => id));
    this.world.inBackground(inboxes.confirmNotes([...this.#sentNoteIds]));
  }
}
