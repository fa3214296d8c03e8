import type { Boot } from "../protocol/boot.ts";
import type { LeaseRequest, LeaseStatus } from "../protocol/lease.ts";
import { readKeptFile } from "../registry/kept-file.ts";
import type { Need } from "../state/views.ts";
import { MINUTE } from "../time/duration.ts";
import type { Client } from "./client.ts";
import { killEngine, reachEngine } from "./reach.ts";
import { reapIfAbandoned } from "./sweep.ts";

const MOST_DEATHS_A_MINUTE = 5;

export interface TieHolder {
  readonly holder: string;
  readonly bundle: string;
  leaseRequest(): Omit<LeaseRequest, "expected">;
  statusChanged(): void;
  event(tie: Tie, name: string, payload: object): void;
  warning(message: string, topic?: string): void;
  announced(needs: Need[]): void;
  /** Its engine is gone, and no other has been started. */
  down(tie: Tie, cause: unknown): void;
}

/** A session's lease on one engine. If that engine dies, it has another take up the journal, and leases again. */
export class Tie {
  /** Present while the lease is held. */
  client: Client | undefined;
  /** The latest, even if it came from an engine that has died since. */
  status: LeaseStatus | undefined;
  private connecting: Promise<Client> | undefined;
  private deaths: number[] = [];
  private isReleased = false;

  constructor(
    readonly boot: Boot,
    private readonly session: TieHolder,
  ) {}

  get isOwn(): boolean {
    return this.boot.folder === this.session.holder;
  }

  /** Its engine has died too often to be started again unasked. */
  get isExhausted(): boolean {
    return this.deaths.filter((at) => performance.now() - at < MINUTE).length > MOST_DEATHS_A_MINUTE;
  }

  async connect(): Promise<Client> {
    if (this.isReleased) throw new Error("This Pi session is closing.");
    if (this.connecting) return this.connecting;
    if (this.client) return this.client;
    this.connecting = this.lease().finally(() => {
      this.connecting = undefined;
    });
    return this.connecting;
  }

  /** From now on it reports nothing and replaces nothing. Resolves with the connection, which still holds the lease. */
  async release(): Promise<Client | undefined> {
    this.isReleased = true;
    await Promise.allSettled([this.connecting]);
    return this.client;
  }

  private async lease(): Promise<Client> {
    const { session } = this;
    const expected = this.status?.open ?? [];
    let candidate: Client | undefined;
    const client = await reachEngine({
      boot: this.boot,
      bundle: session.bundle,
      holder: session.holder,
      messages: {
        status: (status) => {
          this.client = candidate;
          this.status = status;
          if (!this.isReleased) session.statusChanged();
        },
        event: (name, payload) => this.isReleased || session.event(this, name, payload),
        warning: (message, topic) => this.isReleased || session.warning(message, topic),
        announced: (needs) => this.isReleased || session.announced(needs),
      },
      begin: (fresh) => {
        candidate = fresh;
        return fresh.call.lease({ ...session.leaseRequest(), expected });
      },
    });
    // A program that embeds Pi has to be able to exit. Its engine then sees the lease end.
    client.unref();
    void client.closed.then(() => this.lost(client)).catch((error) => this.isReleased || session.down(this, error));
    return client;
  }

  private async lost(client: Client): Promise<void> {
    this.client = undefined;
    if (this.isReleased) return;
    if (client.isStuck) await killEngine(this.boot.folder);
    // Another session's engine leaves when it has nothing more to do, and only then has nothing open for this one.
    const hasLeft = !this.isOwn && (this.status?.open.length === 0 || !readKeptFile(this.boot));
    if (hasLeft) {
      this.status = undefined;
      this.session.statusChanged();
      return;
    }
    this.deaths = [...this.deaths.slice(-MOST_DEATHS_A_MINUTE), performance.now()];
    if (!this.isExhausted) {
      await this.connect();
      return;
    }
    await reapIfAbandoned(this.boot.folder);
    throw new Error("it keeps dying");
  }
}
