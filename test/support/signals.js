import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_MS = 30_000;

/** Something that changes, and can be waited on without polling. */
export class Watched extends EventEmitter {
  constructor() {
    super();
    this.setMaxListeners(0);
  }

  /** Resolves with the first truthy answer of `probe`, which is asked now and after each change. */
  until(probe, what = () => String(probe), ms = PATIENCE_MS) {
    return new Promise((resolve, reject) => {
      const finish = (settle, value) => {
        clearTimeout(timer);
        this.off("change", look);
        settle(value);
      };
      const look = () => {
        const value = probe();
        if (value) finish(resolve, value);
      };
      const timer = setTimeout(() => finish(reject, new Error(`Gave up waiting for ${what()}`)), ms);
      this.on("change", look);
      look();
    });
  }
}

/** For what raises no event, such as a process or a file going away. */
export async function eventually(probe, ms = PATIENCE_MS) {
  for (const deadline = performance.now() + ms; performance.now() < deadline; await sleep(15)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`Gave up waiting for ${probe}`);
}
