import type { EngineMessages } from "../protocol/calls.ts";
import type { Lease } from "./lease.ts";

/** One connected client: the lease that it holds, if any, and its calls that can be ended early. */
export class Caller {
  lease: Lease | undefined;
  isClosed = false;
  private readonly underWay = new Map<number | symbol, AbortController>();

  constructor(
    readonly client: () => EngineMessages,
    /** It has not read what it was last sent. */
    readonly isStuck: () => boolean,
  ) {}

  async cancellable<T>(ticket: number | undefined, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const key = ticket ?? Symbol();
    const abort = new AbortController();
    this.underWay.set(key, abort);
    try {
      return await work(abort.signal);
    } finally {
      this.underWay.delete(key);
    }
  }

  cancel(ticket: number): void {
    this.underWay.get(ticket)?.abort(new Error("The call was aborted."));
  }

  close(): void {
    this.isClosed = true;
    for (const abort of this.underWay.values()) abort.abort();
  }
}
