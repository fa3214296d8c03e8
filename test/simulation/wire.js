import { EngineGone } from "../../src/protocol/wire.ts";

const copy = (value) => (value === undefined ? undefined : JSON.parse(JSON.stringify(value)));

/** A connection between a Pi and an engine. Each direction keeps its order, and a message waits until it is moved. */
export class Wire {
  toEngine = [];
  toPi = [];
  isOpenAtPi = true;
  isOpenAtEngine = true;
  #unanswered = new Set();

  call = new Proxy(
    {},
    {
      get:
        (_, name) =>
        (...args) =>
          this.#ask(name, args.map(copy)),
    },
  );

  constructor(process, { onStatus, onClose }) {
    this.onClose = onClose;
    this.served = process.accept(this, {
      status(status) {
        const sent = copy(status);
        return () => onStatus(sent);
      },
    });
  }

  sendToPi(message) {
    if (this.isOpenAtEngine && this.isOpenAtPi) this.toPi.push(message);
  }

  /** What Pi has written still arrives. */
  closeAtPi() {
    if (!this.isOpenAtPi) return;
    this.isOpenAtPi = false;
    this.toPi.length = 0;
    if (!this.isOpenAtEngine) return;
    this.toEngine.push(() => {
      this.isOpenAtEngine = false;
      this.served.close();
    });
  }

  /** The last `unwritten` messages were still in the engine's buffer. */
  closeAtEngine(unwritten) {
    if (!this.isOpenAtEngine) return;
    this.toEngine.length = 0;
    this.toPi.length = Math.max(this.toPi.length - unwritten, 0);
    this.sendToPi(() => {
      this.isOpenAtPi = false;
      for (const reject of this.#unanswered) reject(new EngineGone());
      this.onClose();
    });
    this.isOpenAtEngine = false;
  }

  #ask(name, args) {
    if (!this.isOpenAtPi) return Promise.reject(new EngineGone());
    const { promise, resolve, reject } = Promise.withResolvers();
    this.#unanswered.add(reject);
    const answer = (settle, value) => this.sendToPi(() => settle(value));
    const serve = () =>
      void this.served.calls[name](...args).then(
        (result) => answer(resolve, copy(result)),
        (error) => answer(reject, error),
      );
    if (this.isOpenAtEngine) this.toEngine.push(serve);
    return promise;
  }
}
