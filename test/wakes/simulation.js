// The real inbox, mailboxes and courier, between a model of Pi and a wire on which messages take time.
import { Courier } from "../../extension/courier.ts";
import { Mailbox } from "../../src/monitors/mailbox.ts";
import { Inbox } from "../../src/wakes/inbox.ts";
import { FakeClock } from "../support/fake-clock.js";

const settle = () => new Promise(setImmediate);

export const STEPS = [
  ...["line", "line", "line", "end", "stop", "wire", "wire", "wire", "wire", "pi", "pi", "pi", "tick", "tick"],
  ...["prompt", "abort", "error", "compact", "reload", "mute", "misfire", "slowSettle"],
];

/** Runs a schedule of `[step, number]` pairs, lets all calm down, and returns what went wrong. */
export async function simulate(schedule) {
  const world = new Simulation();
  for (const [step, number] of schedule) {
    world[step](number);
    await settle();
  }
  world.inbox.mute(false);
  for (let calm = 0, round = 0; calm < 3 && round < 2000; round++) {
    if (world.onWire.length > 0) world.wire();
    else if (world.phase !== "idle") world.pi(0);
    else world.clock.advance(20 * 60_000);
    world.sendStatus();
    await settle();
    calm = world.onWire.length === 0 && world.phase === "idle" ? calm + 1 : 0;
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
  monitors = [0, 1, 2].map((index) => this.newMonitor(index));
  courier = this.newCourier();

  newMonitor(index) {
    const id = `m${index}x${this.tokens.size}x`;
    const view = () => ({
      phase: { status: "completed", endedAt: 0, exit: {} },
      startedAt: 0,
      log: { path: "", start: 0 },
    });
    const spec = { name: "job", urgent: index === 0, onDone: `<${id}end>` };
    return { id, mailbox: new Mailbox({ id, spec, view, lastLines: () => [] }, this.inbox) };
  }

  newCourier() {
    const call =
      (name) =>
      (...args) =>
        new Promise((resolve) => {
          if (this.courier !== courier) return;
          const serve = () => {
            const result = this.inbox[name](...args);
            if (name === "take" && result) this.composed(result);
            this.sendStatus();
            this.onWire.push(() => resolve(result));
          };
          this.onWire.push(serve);
        });
    const remote = Object.fromEntries(
      ["take", "confirm", "release", "withhold", "runEnded", "userSpoke"].map((name) => [name, call(name)]),
    );
    const surroundings = {
      inbox: () => remote,
      isDue: (occasion) => this.due[occasion] === true,
      isIdle: () => this.phase === "idle" || this.phase === "settling",
      handedOver() {},
      hasRecorded: (id) => this.recorded.has(id),
      inBackground: (work) => work?.catch((error) => this.faults.push(error.stack)),
      startRun: (digest) => {
        if (this.phase === "settling") this.deferred = digest;
        else if (this.phase === "idle") [this.phase, this.starter] = ["starting", digest];
        else this.faults.push(`a wake was sent while Pi was ${this.phase}`);
      },
    };
    const courier = new Courier(surroundings, { engage() {}, release() {}, isEngaged: false }, this.clock);
    return courier;
  }

  sendStatus() {
    const due = Object.fromEntries(
      ["idle", "mid-run"].map((occasion) => [occasion, this.inbox.dueAt(occasion) <= this.clock.awake()]),
    );
    if (JSON.stringify(due) === this.lastStatus) return;
    this.lastStatus = JSON.stringify(due);
    this.onWire.push(() => {
      this.due = due;
      this.courier.poke();
    });
  }

  composed({ text }) {
    for (const [token] of text.matchAll(/<m\w+>/g))
      if (this.tokens.get(token) === "withdrawn") this.faults.push(`${token} is stale`);
    if (this.inbox.hold) this.faults.push("a wake was composed during a hold");
  }

  record({ id, text }) {
    this.recorded.add(id);
    this.runHasWake = true;
    for (const [token] of text.matchAll(/<m\w+>/g)) {
      if (this.tokens.get(token) === "delivered") this.faults.push(`${token} was repeated`);
      this.tokens.set(token, "delivered");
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
    for (const [token, fate] of this.tokens)
      if (token.startsWith(`<${id}`) && fate === "owed") this.tokens.set(token, "withdrawn");
    // Its wake may have been the unanswered one, or may be in flight and about to be.
    [this.isUnanswered, this.hasStopped] = [false, true];
    this.tokens.set(`stop ${this.tokens.size}`, "none");
    this.monitors[number % 3] = this.newMonitor(number % 3);
    this.sendStatus();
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
      if (this.starter) this.record(this.starter);
      this.courier.messageRecorded(this.starter?.id, 0);
    } else if (this.phase === "turn" && number % 2) {
      this.isInHandler = true;
      void this.courier.takeForRun("mid-run").then((digest) => {
        if (digest) this.record(digest);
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
    if (this.phase !== "idle") return;
    this.courier.userTyped(true);
    [this.phase, this.starter] = ["starting", undefined];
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
    if (this.phase !== "idle") return;
    this.courier.close();
    while (this.onWire.length > 0) this.wire();
    this.inbox.release();
    [this.courier, this.due, this.lastStatus] = [this.newCourier(), {}, undefined];
    this.sendStatus();
  }
}
