import { existsSync } from "node:fs";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { debug } from "../src/debug.ts";
import type { Client } from "../src/engine/client.ts";
import { Host } from "../src/engine/host.ts";
import type { HostStatus } from "../src/engine/protocol.ts";
import { EngineGone } from "../src/engine/wire.ts";
import { messageOf } from "../src/errors.ts";
import { mayHaveLoops } from "../src/loops/peek.ts";
import { cleanText } from "../src/output/text.ts";
import { loopsPath } from "../src/paths.ts";
import { newSession, ownerOfLoops, ownSession } from "../src/sessions/registry.ts";
import { sweepDeadSessions } from "../src/sessions/sweep.ts";
import { DEFAULT_LOG_CAP, parseLogCap } from "../src/settings/log-cap.ts";
import { plural } from "../src/store/describe.ts";
import { Delivery } from "./delivery.ts";
import { EventBridge } from "./event-bridge.ts";
import { ReadOnlyGuard } from "./guard.ts";
import type { Kit } from "./kit.ts";
import { Ledger } from "./ledger.ts";
import { Permissions } from "./permissions.ts";
import { statusLine } from "./renderers.ts";
import { shellOf } from "./shell.ts";

/** One Pi session's tie to its engine, from `session_start` to `session_shutdown`. */
export class Session {
  readonly guard: ReadOnlyGuard;
  readonly permissions: Permissions;
  readonly delivery: Delivery;
  /** The user has typed a `/loop` that the model is to create, so the next loop of this run is the user's own. */
  isAskedForLoop = false;
  private readonly events: EventBridge;
  private readonly ending = new AbortController();
  private opened: { ctx: ExtensionContext; host: Host } | undefined;
  private failure = "This Pi session is not open.";
  private shownStatus: string | undefined;

  constructor(
    readonly pi: ExtensionAPI,
    readonly kit: Kit,
  ) {
    this.guard = new ReadOnlyGuard(pi);
    this.permissions = new Permissions(pi);
    // Before the delivery, which forgets at `agent_settled` who started the run.
    this.events = new EventBridge(this);
    this.delivery = new Delivery(this);
    pi.on("agent_settled", () => {
      this.isAskedForLoop = false;
    });
  }

  /** Aborts at shutdown, after which any use of `pi` or `ctx` would throw. */
  get closing(): AbortSignal {
    return this.ending.signal;
  }

  get ctx(): ExtensionContext {
    return this.parts.ctx;
  }

  get host(): Host {
    return this.parts.host;
  }

  /** The engine and its status, if there is one. Nothing is started. */
  get live(): { client: Client; status: HostStatus } | undefined {
    const { client, status } = this.opened?.host ?? {};
    return client && status && { client, status };
  }

  /** False in print and JSON mode, and if the session could not be opened. */
  get isAttended(): boolean {
    return this.opened?.host.record.isListed === true;
  }

  async open(ctx: ExtensionContext, isReload: boolean): Promise<void> {
    const id = ctx.sessionManager.getSessionId();
    const ledger = new Ledger(this.pi, ctx);
    const earlier = isReload ? ownSession(id) : undefined;
    const { bundle } = this.kit.install;
    const bundles = [...(earlier?.bundles ?? []).filter((each) => each !== bundle), bundle];
    const about = { id, cwd: ctx.cwd, isListed: ctx.mode === "tui" || ctx.mode === "rpc", bundles };
    // A session that is not saved may still borrow the id of one that is.
    const isThrowaway = ctx.sessionManager.getSessionFile() === undefined && !existsSync(loopsPath(id));
    try {
      const host = new Host(earlier ? { ...earlier, ...about } : { ...newSession(about), isThrowaway }, {
        shell: () => shellOf(this.pi, ctx, this.kit),
        loopsPath: loopsPath(id),
        maxLogBytes: this.logCap(ctx),
        lastIds: ledger.lastIds,
      });
      this.opened = { ctx, host };
      this.delivery.prompts.start(this.kit.AgentSession, ctx, this.closing);
      host.on("warning", (message) => this.notify(message, "warning"));
      host.on("event", (name, payload) => this.events.publish(name, payload));
      host.on("status", (status) => {
        this.delivery.courier.revise(status.revision);
        this.delivery.courier.poke();
        this.events.listenFor(status.events);
        this.showStatus(status);
        ledger.update(status);
      });
      await host.open(earlier !== undefined);
    } catch (error) {
      this.failure = `pi-monitors could not start: ${messageOf(error)}. Check that TMPDIR is writable, then /reload.`;
      ctx.ui.notify(this.failure, "error");
      return;
    }
    const owner = await ownerOfLoops(this.host.record);
    if (owner !== this.host.record) {
      if (!this.live) ledger.disown();
      this.notify(
        `This session is also open in another Pi (process ${owner.pid}). Its monitors and loops stay there.`,
        "warning",
      );
    } else if (!this.live) this.delivery.tellOfGone(ledger.closeAll());
    if (this.isAttended) this.inBackground(this.engineIfNeeded());
    this.inBackground(sweepDeadSessions());
  }

  async close(isReload: boolean): Promise<void> {
    const host = this.opened?.host;
    this.showStatus(undefined);
    this.ending.abort();
    this.opened = undefined;
    await (isReload ? host?.detach() : host?.close());
  }

  /** The engine, started if need be. */
  engine(): Promise<Client> {
    return this.host.engine();
  }

  /** The engine, with the shell as Pi's bash tool would use it now. */
  async engineForCommands(): Promise<Client> {
    const client = await this.engine();
    await client.call.setShell(shellOf(this.pi, this.ctx, this.kit));
    return client;
  }

  /** The engine, unless there is nothing for one to know of. */
  async engineIfNeeded(): Promise<Client | undefined> {
    return this.host.status || mayHaveLoops(loopsPath(this.host.record.id)) ? this.engine() : undefined;
  }

  async confirmLeaving(): Promise<{ cancel: boolean } | undefined> {
    const running = this.live?.status.runningMonitors;
    if (!running || this.ctx.mode !== "tui") return undefined;
    const question = `Leaving this session stops ${plural(running, "running monitor")}. Its loops stay saved with it.`;
    return { cancel: !(await this.ctx.ui.confirm("Stop the monitors?", question)) };
  }

  notify(message: string, level: "info" | "warning" | "error" = "info"): void {
    debug(level, message);
    if (this.opened?.ctx.hasUI) this.opened.ctx.ui.notify(cleanText(message), level);
    else if (this.opened && level !== "info") console.error(`pi-monitors: ${cleanText(message)}`);
  }

  /** For work that no one awaits, whose failure would otherwise end Pi. The host itself deals with a dead engine. */
  inBackground(work: Promise<unknown> | undefined): void {
    work?.catch((error) => (error instanceof EngineGone ? debug(error) : this.notify(messageOf(error), "error")));
  }

  private get parts(): { ctx: ExtensionContext; host: Host } {
    if (this.opened) return this.opened;
    throw new Error(this.failure);
  }

  private logCap(ctx: ExtensionContext): number {
    try {
      return parseLogCap(process.env.PI_MONITORS_MAX_LOG_BYTES);
    } catch (error) {
      ctx.ui.notify(messageOf(error), "warning");
      return DEFAULT_LOG_CAP;
    }
  }

  private showStatus(status: HostStatus | undefined): void {
    const text = status && statusLine(status);
    if (text !== this.shownStatus) this.opened?.ctx.ui.setStatus("pi-monitors", text);
    this.shownStatus = text;
  }
}
