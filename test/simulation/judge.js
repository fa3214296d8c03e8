const RESERVE_WAKES = 30;
const REGAIN_MS = 300_000;

/**
 * Knows what the agent is owed, and judges each message as it arrives. Each line, end and event is a token, which is
 * owed, excused (it may come or not), withdrawn (it must not come), noted or delivered.
 */
export class Judge {
  faults = [];
  tokens = new Map();
  /** The names of the monitors with which the agent wakes itself. */
  selfMade = new Set();
  /** For each loop, by its name, the number of its latest wake. */
  fires = new Map();
  /** For each session, the sources of the wakes in a run that has not ended well yet. */
  #unanswered = new Map();
  #selfWakes = new Map();
  #stopped = new Set();

  constructor(clock) {
    this.clock = clock;
  }

  get deliveredCount() {
    return [...this.tokens.values()].filter(({ fate }) => fate === "delivered").length;
  }

  get owed() {
    return [...this.tokens.values()].filter(({ fate }) => fate === "owed");
  }

  fault(text) {
    this.faults.push(text);
  }

  /** `onlyFor` holds the sessions that it may wake, if not all may. */
  expect(source, what, { isExcused = false, onlyFor } = {}) {
    const text = `<${source}:${what}>`;
    const token = { text, source, onlyFor, fate: isExcused ? "excused" : "owed", at: this.clock.awake() };
    if (!this.tokens.has(text)) this.tokens.set(text, token);
    return this.tokens.get(text);
  }

  excuse(isExcused) {
    for (const token of this.owed.filter(isExcused)) token.fate = "excused";
  }

  /** Someone has asked for a source to stop. */
  stopping(source) {
    this.#stopped.add(source);
    this.excuse((token) => token.source === source);
  }

  /** The answer to that has arrived. */
  stopped(source) {
    for (const token of this.tokens.values()) {
      if (token.source === source && token.fate !== "delivered") token.fate = "withdrawn";
    }
  }

  wakeArrived(session, { text }) {
    const sources = this.#unanswered.get(session) ?? new Set();
    this.#unanswered.set(session, sources);
    for (const token of this.#tokensIn(text)) {
      if (token.fate === "delivered") this.fault(`${token.text} was repeated`);
      if (token.onlyFor && !token.onlyFor.has(session)) this.fault(`${token.text} woke session ${session.id}`);
      token.fate = "delivered";
      sources.add(token.source);
    }
    for (const [, number, name] of text.matchAll(/: (?:fire|iteration) (\d+)\n[^:]+: (\w+)/g)) {
      const last = this.fires.get(name) ?? 0;
      if (Number(number) !== last + 1) this.fault(`wake ${number} of ${name} came after wake ${last}`);
      this.fires.set(name, Number(number));
    }
    if ([...this.selfMade].some((name) => text.includes(`<${name}:`))) this.#countSelfWake(session);
  }

  /** A note starts no turn, so it may repeat a line. */
  noteArrived(text) {
    for (const token of this.#tokensIn(text)) {
      if (token.fate === "owed" && !token.text.endsWith(":end>")) token.fate = "noted";
    }
  }

  runEnded(session, outcome) {
    if (outcome !== "error") this.#unanswered.delete(session);
  }

  /** A reminder is owed only for as long as a session stays open. */
  forgetUnanswered(session) {
    this.#unanswered.delete(session);
  }

  refill(session) {
    this.#selfWakes.delete(session);
  }

  close() {
    for (const { text } of this.owed) this.fault(`${text} was lost`);
    const unanswered = [...this.#unanswered.values()].flatMap((sources) => [...sources]);
    if (unanswered.some((source) => !this.#stopped.has(source))) {
      this.fault("a wake that met a provider error was never answered");
    }
  }

  #tokensIn(text) {
    const lines = text.match(/<\w+:\w+>/g) ?? [];
    const crashes = [...text.matchAll(/^## Monitor #\d+ \((\w+)\): .*stopped/gm)].map(([, name]) => `<${name}:end>`);
    const tokens = [...lines, ...crashes].flatMap((each) => this.tokens.get(each) ?? []);
    for (const token of tokens) {
      if (token.fate === "withdrawn") this.fault(`${token.text} is stale`);
    }
    return tokens;
  }

  #countSelfWake(session) {
    const now = this.clock.awake();
    const times = [...(this.#selfWakes.get(session) ?? []), now];
    this.#selfWakes.set(session, times);
    const allowed = RESERVE_WAKES + Math.floor((now - times[0]) / REGAIN_MS);
    if (times.length > allowed) this.fault(`the agent woke itself ${times.length} times`);
  }
}
