/** Time that moves only when told to. */
export class FakeClock {
  #awake = 0;
  #timers = new Set();

  constructor(start = Date.UTC(2027, 0, 4, 12)) {
    this.offset = start;
  }

  now = () => this.offset + this.#awake;
  awake = () => this.#awake;

  after = (ms, action) => {
    const timer = { at: this.#awake + Math.max(ms, 0), action };
    this.#timers.add(timer);
    return () => this.#timers.delete(timer);
  };

  /** Runs each timer at its own time. */
  advance(ms) {
    const goal = this.#awake + ms;
    for (;;) {
      let first;
      for (const timer of this.#timers) if (timer.at <= goal && !(first?.at <= timer.at)) first = timer;
      if (!first) break;
      this.#timers.delete(first);
      this.#awake = first.at;
      first.action();
    }
    this.#awake = goal;
  }

  /** Moves the wall clock alone, as sleep does, or a person who sets it. */
  jump(ms) {
    this.offset += ms;
  }
}
