// The real inbox, mailboxes and courier, between a model of Pi and a wire on which messages take time.
import { Courier } from "../../extension/courier.ts";
import { PromptWatch } from "../../extension/prompt-watch.ts";
import { Mailbox } from "../../src/monitors/outbox.ts";
import { Inbox } from "../../src/wakes/inbox.ts";
import { FakeClock } from "../support/fake-clock.js";

const settle = () => new Promise(setImmediate);

export const STEPS = [
  ...["line", "line", "line", "end", "stop", "wire", "wire", "wire", "wire", "pi", "pi", "pi", "tick", "tick"],
  ...["prompt", "hooksDone", "abort", "error", "compact", "reload", "mute", "misfire", "slowSettle"],
];

/** Runs a schedule of `[step, number]` pairs, lets all calm down, and returns what went wrong. */
export async function simulate(schedule) {
  const world = new Simulation();
  for (const [step, number] of schedule) {
    await world[step](number);
    await settle();
  }
  world.inbox.mute(false);
  for (let calm = 0, round = 0; calm < 3 && round < 2000; round++) {
    if (world.onWire.length > 0) world.wire();
    else if (world.phase !== "idle") world.pi(0);
    else if (world.inHooks) world.hooksDone(1);
    else world.clock.advance(20 * 60_000);
    world.sendStatus();
    await settle();
    calm = world.onWire.length === 0 && world.phase === "idle" && !world.inHooks ? calm + 1 : 0;
  }
  for (const [token, fate] of world.tokens) if (fate === "owed") world.faults.push(`${token} was lost`);
  if (world.isUnanswered) world.faults.push("a wake that met a provider error was never answered");
  return { faults: world.faults, delivered: [...world.tokens.values()].filter((fate) => fate === "delivered").length };
}

class Simulation {
  clock = new FakeClock();
  inbox = new Inbox(this.clock, () => {});
  faults = [];
  /** Each line and each end is a token: owed, delivered, or withdrawn by a stop. */
  tokens = new Map();
  onWire = [];
  due = {};
  /** idle, starting, turn, settling or compacting. */
  phase = "idle";
  recorded = new Set();
  selfMadeIds = [];
  monitors = [0, 1, 2].map((index) => this.newMonitor(index));
  /** When the agent was woken by monitors that it had made in a wake's run, since the user last spoke. */
  selfWakes = [];
  courier = this.newCourier();

  newMonitor(index) {
    const id = `m${index}x${this.tokens.size}x`;
    const view = () => ({
      phase: { status: "completed", endedAt: 0, exit: {} },
      startedAt: 0,
      log: { path: "", start: 0 },
    });
    const spec = { name: "job", urgent: index === 0, onDone: `<${id}end>` };
    const mailbox = new Mailbox({ id, spec, view, lastLines: () => [] }, this.inbox);
    mailbox.isSelfMade = this.inbox.isInWakeRun;
    if (mailbox.isSelfMade) this.selfMadeIds.push(id);
    return { id, mailbox };
  }

  newCourier() {
    const call =
      (name) =>
      (...args) =>
        new Promise((resolve) => {
          if (this.courier !== courier) return;
          const serve = () => {
            const result = this.inbox[name](...args);
            if (name === "take" && result && this.inbox.hold) this.faults.push("a wake was composed during a hold");
            this.sendStatus();
            this.onWire.push(() => resolve(result));
          };
          this.onWire.push(serve);
        });
    const remote = Object.fromEntries(
      ["take", "confirm", "release", "withhold", "runEnded"].map((name) => [name, call(name)]),
    );
    const surroundings = {
      inbox: () => remote,
      isDue: (occasion) => this.due[occasion] === true,
      isIdle: () => !prompts.isPromptUnderWay && (this.phase === "idle" || this.phase === "settling"),
      handedOver: (digest) => Object.assign(this, { outgoing: digest }),
      hasRecorded: (id) => this.recorded.has(id),
      inBackground: (work) => work?.catch((error) => this.faults.push(error.stack)),
      startRun: (digest) => {
        if (this.phase === "settling") this.deferred = digest;
        else if (this.phase === "idle") [this.phase, this.starter] = ["starting", digest];
        else this.faults.push(`a wake was sent while Pi was ${this.phase}`);
      },
    };
    const courier = new Courier(surroundings, { engage() {}, release() {}, isEngaged: false }, this.clock);
    const wakes = { isWaking: () => courier.isWaking, promptEnded: () => courier.poke() };
    const prompts = new PromptWatch({}, wakes);
    const enterHooks = (options) => new Promise((ended) => Object.assign(this, { inHooks: { options, ended } }));
    class PiSession {
      prompt(_, options) {
        return enterHooks(options);
      }
    }
    prompts.start(PiSession, {}, new AbortController().signal);
    this.session = new PiSession();
    this.userSpoke = call("userSpoke");
    return courier;
  }

  sendStatus() {
    const due = Object.fromEntries(
      ["idle", "mid-run"].map((occasion) => [occasion, this.inbox.dueAt(occasion) <= this.clock.awake()]),
    );
    const { revision } = this.inbox;
    if (JSON.stringify([due, revision]) === this.lastStatus) return;
    this.lastStatus = JSON.stringify([due, revision]);
    this.onWire.push(() => {
      this.due = due;
      this.courier.revise(revision);
      this.courier.poke();
    });
  }

  /** The wake arrives, in the version that Pi holds at this moment. */
  record() {
    const { id, text, withdrawn } = this.outgoing;
    this.recorded.add(id);
    this.runHasWake ||= !withdrawn;
    for (const [token] of text.matchAll(/<m\w+>/g)) {
      if (this.tokens.get(token) === "delivered") this.faults.push(`${token} was repeated`);
      if (this.tokens.get(token) === "withdrawn") this.faults.push(`${token} is stale`);
      this.tokens.set(token, "delivered");
    }
    if (this.selfMadeIds.some((id) => text.includes(`<${id}`))) this.countSelfWake();
  }

  countSelfWake() {
    const now = this.clock.awake();
    this.selfWakes.push(now);
    const allowed = 30 + Math.floor((now - this.selfWakes[0]) / 300_000);
    if (this.selfWakes.length > allowed) this.faults.push(`the agent woke itself ${this.selfWakes.length} times`);
  }

  /** In each of many wakes, the agent starts a command that fails at once. */
  async rearm() {
    for (let round = 0; round < 400; round++) {
      if (this.phase === "turn" && this.onWire.length === 0) {
        this.monitors[1] = this.newMonitor(1);
        this.end(1);
      }
      if (this.onWire.length > 0) this.wire();
      else this.pi(0);
      await settle();
    }
  }

  line(number) {
    const { id, mailbox, hasEnded } = this.monitors[number % 3];
    if (hasEnded) return;
    const token = `<${id}${this.tokens.size}>`;
    this.tokens.set(token, "owed");
    mailbox.postLines(`${token}\n`);
    this.sendStatus();
  }

  end(number) {
    const monitor = this.monitors[number % 3];
    if (monitor.hasEnded) return;
    monitor.hasEnded = true;
    this.tokens.set(`<${monitor.id}end>`, "owed");
    monitor.mailbox.postEnd({ status: "completed", endedAt: 0, exit: {} });
    this.sendStatus();
  }

  stop(number) {
    const { id, mailbox } = this.monitors[number % 3];
    mailbox.clear();
    const owed = [...this.tokens.keys()].filter(
      (token) => token.startsWith(`<${id}`) && this.tokens.get(token) === "owed",
    );
    for (const token of owed) this.tokens.set(token, "being withdrawn");
    // Its wake may have been the unanswered one, or may be in flight and about to be.
    [this.isUnanswered, this.hasStopped] = [false, true];
    this.tokens.set(`stop ${this.tokens.size}`, "none");
    this.monitors[number % 3] = this.newMonitor(number % 3);
    this.sendStatus();
    // The stop is done when its answer, which follows the status, has arrived.
    this.onWire.push(() => {
      for (const token of owed) if (this.tokens.get(token) !== "delivered") this.tokens.set(token, "withdrawn");
    });
  }

  wire() {
    this.onWire.shift()?.();
  }

  tick(number) {
    this.clock.advance([5, 30, 1000, 40_000, 400_000][number % 5]);
    this.sendStatus();
  }

  /** Pi takes its next step. While it waits for one of our handlers, it takes none. */
  pi(number) {
    if (this.isInHandler) return;
    if (this.phase === "starting") {
      this.courier.runStarting(this.starter?.id);
      this.courier.runStarted();
      this.phase = "turn";
      if (this.starter) this.record();
      this.courier.messageRecorded(this.starter?.id, 0);
    } else if (this.phase === "turn" && number % 2) {
      this.isInHandler = true;
      void this.courier.takeForRun("mid-run").then((digest) => {
        if (digest) this.record();
        this.isInHandler = false;
      });
    } else if (this.phase === "turn") this.endRun("completed");
    else [this.phase, this.starter, this.deferred] = [this.deferred ? "starting" : "idle", this.deferred, undefined];
  }

  endRun(outcome, phase = "idle") {
    if (this.phase !== "turn" || this.isInHandler) return;
    this.isUnanswered = outcome === "error" && (this.isUnanswered || (this.runHasWake && !this.hasStopped));
    [this.phase, this.runHasWake] = [phase, false];
    this.courier.runSettled(outcome);
    this.promptEnded?.();
  }

  abort = () => this.endRun("aborted");
  error = () => this.endRun("error");
  /** Another extension takes its time over `agent_settled`. */
  slowSettle = () => this.endRun("completed", "settling");

  /** A run fails after `before_agent_start`, as its prompt is built: it records nothing, and raises no further event. */
  misfire() {
    if (this.phase !== "starting" || !this.starter) return;
    this.courier.runStarting(this.starter.id);
    this.phase = "idle";
  }

  prompt() {
    const isFromWake = this.starter && (this.phase === "starting" || this.phase === "turn");
    if (!this.inHooks && (this.phase === "idle" || isFromWake)) void this.session.prompt("go");
  }

  /** The input hooks, which can take any time, are done with the user's prompt. One in five times they swallow it. */
  hooksDone(number) {
    if (!this.inHooks || this.phase === "settling" || this.phase === "compacting") return;
    const { options, ended } = this.inHooks;
    this.inHooks = undefined;
    if (number % 5 === 0) return ended();
    this.selfWakes = [];
    void this.userSpoke();
    if (this.phase === "idle") {
      [this.phase, this.starter, this.promptEnded] = ["starting", undefined, ended];
      return;
    }
    if (!options?.streamingBehavior) this.faults.push("the user's prompt was rejected");
    ended();
  }

  compact() {
    if (this.phase === "idle") this.phase = "compacting";
  }

  mute(number) {
    this.inbox.mute(number % 2 === 0);
    this.sendStatus();
  }

  /** Calls that are on their way still arrive, and then the engine sees the connection close. */
  reload() {
    if (this.phase !== "idle" || this.inHooks) return;
    this.courier.close();
    while (this.onWire.length > 0) this.wire();
    this.inbox.release();
    [this.courier, this.due, this.lastStatus] = [this.newCourier(), {}, undefined];
    this.sendStatus();
  }
}
