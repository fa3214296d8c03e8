import { Inboxes } from "../../src/client/inboxes.ts";
import { hasNewsFor } from "../../src/monitors/saved-monitor.ts";
import { EngineGone } from "../../src/protocol/wire.ts";
import { keptFilesOf, readKeptFile } from "../../src/registry/kept-file.ts";
import { Wire } from "./wire.js";

/** A model of a session's host and ties: it leases engines, adopts, and replaces an engine that has died. */
export class Host {
  ties = new Map();
  inboxes = new Inboxes(() => [...this.ties.values()]);
  isClosed = false;

  constructor(world, listing, { describe, statusChanged }) {
    this.world = world;
    this.listing = listing;
    this.describe = describe;
    this.statusChanged = statusChanged;
  }

  /** The calls of its own engine, if it is connected to that. */
  get own() {
    return this.ties.get(this.listing.folder)?.client?.call;
  }

  lease(folder, lastStatus) {
    const tie = this.ties.get(folder) ?? { folder, status: lastStatus };
    this.ties.set(folder, tie);
    if (!tie.client) {
      tie.connecting ??= this.#connect(tie).finally(() => {
        tie.connecting = undefined;
      });
    }
    return tie.connecting;
  }

  adopt() {
    for (const file of keptFilesOf(this.world.project)) {
      const hasNews = file.monitors.some((monitor) => hasNewsFor(monitor, this.listing.id));
      if (file.engine || hasNews) this.world.inBackground(this.lease(file.folder));
    }
  }

  /** Resolves with the ties that still hold a lease. */
  async letGo() {
    this.isClosed = true;
    await Promise.allSettled([...this.ties.values()].map(({ connecting }) => connecting));
    return [...this.ties.values()].filter(({ client }) => client);
  }

  async #connect(tie) {
    const expected = tie.status?.open ?? [];
    for (;;) {
      const process = await this.world.reachEngine(tie.folder);
      const wire = new Wire(process, {
        onStatus: (status) => {
          tie.client = wire;
          tie.status = status;
          if (!this.isClosed) this.statusChanged(this.inboxes.status);
        },
        onClose: () => this.#lost(tie),
      });
      wire.holder = this.listing.folder;
      this.world.wires.push(wire);
      try {
        return await wire.call.lease({ ...this.describe(), listing: this.listing, expected });
      } catch (error) {
        if (!(error instanceof EngineGone)) throw error;
      }
    }
  }

  #lost(tie) {
    tie.client = undefined;
    if (this.isClosed || tie.connecting) return;
    const isOwn = tie.folder === this.listing.folder;
    const file = readKeptFile({ project: this.world.project, folder: tie.folder });
    if (!isOwn && (tie.status?.open.length === 0 || !file)) {
      tie.status = undefined;
      this.statusChanged(this.inboxes.status);
    } else this.world.inBackground(this.lease(tie.folder));
  }
}
