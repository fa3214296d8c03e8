import { EventEmitter } from "node:events";
import { readdirSync, rmSync } from "node:fs";
import type { Server } from "node:net";
import { join } from "node:path";
import { debug } from "../debug.ts";
import { hasCode, messageOf } from "../errors.ts";
import type { Shell } from "../process/command.ts";
import { reapGroups } from "../process/groups.ts";
import { answerDoorbell, doorbellSocket } from "../sessions/doorbell.ts";
import { restoreFolder } from "../sessions/folder.ts";
import { publishSession, removeSession, type SessionRecord } from "../sessions/registry.ts";
import { MINUTE, SECOND } from "../time/duration.ts";
import type { Fire } from "../wakes/digest.ts";
import { Client } from "./client.ts";
import { launchEngine } from "./launch.ts";
import type { Boot, HostStatus } from "./protocol.ts";
import { EngineGone } from "./wire.ts";

const MOST_DEATHS_A_MINUTE = 5;
/** An engine that is stuck sends no wakes, and no one may be there to make a call that would show it. */
const HEARTBEAT_MS = 5 * SECOND;

export interface HostSettings extends Pick<Boot, "loopsPath" | "maxLogBytes" | "lastIds"> {
  shell(): Shell;
}

/** The process that an engine belongs to. It starts one when first needed, and another if that one dies. */
export class Host extends EventEmitter<{
  status: [HostStatus];
  event: [name: string, payload: object];
  warning: [message: string];
}> {
  /** The latest, even if it came from an engine that has died since. */
  status: HostStatus | undefined;
  /** The fires in the last message that was handed to the agent. */
  lastSent: Fire[] = [];
  /** Present while an engine is attached. */
  client: Client | undefined;
  private connecting: Promise<Client> | undefined;
  private doorbell: Server | undefined;
  private deaths: number[] = [];
  private isClosed = false;

  constructor(
    readonly record: SessionRecord,
    private readonly settings: HostSettings,
  ) {
    super();
  }

  /** Makes the session reachable. If it `wasOpen` before a reload, takes back the engine that may be running. */
  async open(wasOpen: boolean): Promise<void> {
    try {
      if (wasOpen) await this.attach();
    } catch (error) {
      if (!(error instanceof EngineGone || hasCode(error, "ENOENT", "ECONNREFUSED"))) throw error;
      await reapGroups(this.record.folder);
    }
    try {
      this.doorbell = await answerDoorbell(this.record.folder, () => this.engine());
      publishSession(this.record);
    } catch (error) {
      this.emit("warning", `The pi-monitors command will not find this session: ${messageOf(error)}`);
    }
  }

  /** The engine, which is started if there is none. */
  async engine(): Promise<Client> {
    if (this.isClosed) throw new Error("This Pi session is closing.");
    if (this.client) return this.client;
    this.connecting ??= this.start().finally(() => {
      this.connecting = undefined;
    });
    return this.connecting;
  }

  /** Leaves the engine running, for the host that comes after a reload. */
  async detach(): Promise<void> {
    const client = await this.letGo();
    client?.close();
    await client?.closed;
  }

  /** Resolves once the commands, the logs and the session's record are gone. */
  async close(): Promise<void> {
    const client = await this.letGo();
    await client?.call.shutdown().catch((error) => debug("the engine died while it closed", error));
    client?.close();
    await reapGroups(this.record.folder);
    removeSession(this.record);
  }

  private async letGo(): Promise<Client | undefined> {
    this.isClosed = true;
    this.doorbell?.close();
    await Promise.allSettled([this.connecting]);
    this.removeAllListeners();
    return this.client;
  }

  private async start(): Promise<Client> {
    const { record, settings, status } = this;
    const { shell, ...rest } = settings;
    restoreFolder(record.folder);
    await reapGroups(record.folder);
    for (const path of readdirSync(record.folder).map((name) => join(record.folder, name))) {
      if (path !== doorbellSocket(record.folder)) rmSync(path, { force: true });
    }
    await launchEngine({
      ...rest,
      record,
      shell: shell(),
      lastIds: status?.lastIds ?? settings.lastIds,
      before: status && { ...status, sent: this.lastSent },
    });
    return this.attach();
  }

  private async attach(): Promise<Client> {
    const client: Client = await Client.connect(this.record.folder, {
      status: (status) => {
        [this.status, this.client] = [status, client];
        try {
          this.emit("status", status);
        } catch (error) {
          this.emit("warning", `pi-monitors could not act on a change: ${messageOf(error)}`);
        }
      },
      event: (name, payload) => void this.emit("event", name, payload),
      warning: (message) => void this.emit("warning", message),
    });
    const heartbeat = setInterval(() => client.ping(), HEARTBEAT_MS).unref();
    void client.closed.then(() => {
      clearInterval(heartbeat);
      return this.client === client ? this.replaceEngine() : undefined;
    });
    await client.call.attach();
    return client;
  }

  private async replaceEngine(): Promise<void> {
    this.client = undefined;
    if (this.isClosed) return;
    this.deaths = [...this.deaths.filter((at) => performance.now() - at < MINUTE), performance.now()];
    try {
      if (this.deaths.length <= MOST_DEATHS_A_MINUTE) return void (await this.engine());
      await reapGroups(this.record.folder);
      throw new Error("it keeps dying");
    } catch (error) {
      this.emit(
        "warning",
        `The pi-monitors engine is down, so no monitor or loop runs: ${messageOf(error)}. /monitors starts it again, and PI_LOOP_DEBUG=1 logs the cause.`,
      );
    }
  }
}
