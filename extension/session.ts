import { existsSync } from "node:fs";
import type {
  AgentSession,
  ExtensionAPI,
  ExtensionContext,
  SessionShutdownEvent,
  SessionStartEvent,
} from "@earendil-works/pi-coding-agent";
import { engineDownNote, goneNote, loopsLostNote } from "../src/agent/session-notes.ts";
import type { Client } from "../src/client/client.ts";
import { endEngineOfFirstRelease } from "../src/client/first-release.ts";
import { discardHandover, type Handover, leaveHandover, takeHandover } from "../src/client/handover.ts";
import { Host } from "../src/client/host.ts";
import { notificationOf } from "../src/client/notification.ts";
import { Project } from "../src/client/project.ts";
import { sweep } from "../src/client/sweep.ts";
import { mayHaveLoops } from "../src/loops/peek.ts";
import type { Shell } from "../src/process/invocation.ts";
import { PROTOCOL } from "../src/protocol/calls.ts";
import type { LeaseStatus } from "../src/protocol/lease.ts";
import { EngineGone } from "../src/protocol/wire.ts";
import { earlierListing } from "../src/registry/listings.ts";
import { logCapOrDefault } from "../src/settings/log-cap.ts";
import { loopLabel, plural } from "../src/state/describe.ts";
import type { Need, OpenMonitor } from "../src/state/views.ts";
import { debug } from "../src/system/debug.ts";
import { messageOf } from "../src/system/errors.ts";
import { loopsPath, realPath } from "../src/system/paths.ts";
import { cleanText } from "../src/text/text.ts";
import { timerClock } from "../src/time/clock.ts";
import { Background } from "./bash/background.ts";
import { BashSlot } from "./bash/slot.ts";
import { keepCacheWarm } from "./cache-warming.ts";
import { Delivery } from "./delivery.ts";
import { EventBridge } from "./event-bridge.ts";
import { ReadOnlyGuard } from "./guard.ts";
import type { Kit } from "./kit.ts";
import { askAboutMonitors, printFarewell, tellOfLoopsLeftBehind } from "./leaving.ts";
import { Ledger } from "./ledger.ts";
import { Masking } from "./masking.ts";
import { Permissions } from "./permissions.ts";
import { findAgentSession } from "./pi-internals/agent-session.ts";
import { beforeDispose, hasPisOwnBaseTools } from "./pi-internals/embedding.ts";
import { ToolResultHooks } from "./pi-internals/tool-result-hooks.ts";
import { shellOf } from "./shell.ts";
import { type Emphasis, statusLine } from "./status-line.ts";
import { TypedLoops } from "./typed-loops.ts";
import { Waits } from "./waits.ts";

interface Opened {
  ctx: ExtensionContext;
  host: Host;
  project: Project;
  ledger: Ledger;
}

/** The extension's state for one Pi session, from `session_start` to `session_shutdown`. */
export class Session {
  readonly guard: ReadOnlyGuard;
  readonly masking = new Masking(() => ToolResultHooks.of(this.agentSession), timerClock);
  readonly permissions: Permissions;
  readonly background: Background;
  readonly waits: Waits;
  readonly delivery: Delivery;
  readonly typedLoops: TypedLoops;
  private readonly events: EventBridge;
  private readonly ending = new AbortController();
  private opened: Opened | undefined;
  private agentSession: AgentSession | undefined;
  /** Where the user is told things, which works even if the session could not be opened. */
  private screen: Pick<ExtensionContext, "hasUI" | "ui"> | undefined;
  private failure = "This Pi session is not open.";
  private shownStatus: string | undefined;
  private takesAlong = false;

  constructor(
    readonly pi: ExtensionAPI,
    readonly kit: Kit,
  ) {
    this.guard = new ReadOnlyGuard(pi);
    const bashSlot = new BashSlot(pi, () => hasPisOwnBaseTools(this.agentSession));
    this.permissions = new Permissions(pi, bashSlot);
    this.background = new Background(this, bashSlot);
    this.waits = new Waits(pi);
    // Before the delivery, which forgets at `agent_settled` who started the run.
    this.events = new EventBridge(pi, {
      closing: this.closing,
      isProbe: (toolCallId) => this.permissions.probe.isAsking(toolCallId),
      isAwaited: (name) => this.status?.events.includes(name) === true && !this.delivery.courier.runIsFromLifecycle,
      emit: (name, text, toolCallId) => this.inBackground(this.emitToLoops(name, text, toolCallId)),
    });
    this.delivery = new Delivery(this);
    this.typedLoops = new TypedLoops(pi);
    keepCacheWarm(this);
    pi.on("session_info_changed", () => this.opened?.host.rename(pi.getSessionName()));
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

  get project(): Project {
    return this.parts.project;
  }

  /** Absent while the session has no engine. */
  get status(): LeaseStatus | undefined {
    return this.opened?.host.status;
  }

  /** False in print and JSON mode, and if the session could not be opened. */
  get isAttended(): boolean {
    return this.opened?.host.listing.isAttended === true;
  }

  /** As Pi's bash tool would use it now. */
  get shell(): Shell {
    return shellOf(this.pi, this.ctx, this.kit);
  }

  async open({ reason, previousSessionFile }: SessionStartEvent, ctx: ExtensionContext): Promise<void> {
    this.screen = ctx;
    this.findAgentSession();
    const ledger = new Ledger(this.pi, ctx);
    const unheardOf = ledger.open.filter(({ isPrivate }) => !isPrivate);
    const handover = await this.takeHandover(reason, ctx);
    try {
      await this.openHost(ctx, ledger, handover);
    } catch (error) {
      this.failure = `pi-monitors could not start: ${messageOf(error)}. Check that TMPDIR is writable, then /reload.`;
      ctx.ui.notify(this.failure, "error");
      return;
    }
    this.background.start(ctx);
    const earlier = await earlierListing(this.host.listing);
    if (earlier) {
      if (!handover) ledger.disown();
      this.notify(
        `This session is also open in another Pi (process ${earlier.pid}). Its monitors and loops stay there.`,
        "warning",
      );
    }
    const isGoingOn = reason === "reload" && handover !== undefined;
    this.delivery.beforeNextRun(this.catchUp(earlier || isGoingOn ? [] : unheardOf, ledger, reason === "reload"));
    if (!earlier && !isGoingOn) this.tellOfLostLoops(ledger);
    tellOfLoopsLeftBehind(this, reason, previousSessionFile);
    if (this.isAttended) this.inBackground(this.host.ownIfNeeded());
    this.inBackground(sweep());
  }

  async close(reason: SessionShutdownEvent["reason"]): Promise<void> {
    const { opened, status } = this;
    if (opened) this.delivery.close();
    if (this.takesAlong && reason !== "quit" && reason !== "reload") opened?.ledger.markTakenAlong();
    this.showStatus(undefined);
    this.ending.abort();
    this.opened = undefined;
    this.screen = undefined;
    if (!opened) return;
    const { host, ctx } = opened;
    if (reason === "reload") {
      leaveHandover(await host.handOver(), host.listing.id);
    } else if (reason !== "quit" && (this.takesAlong || status?.hasKept)) {
      leaveHandover(await host.handOver(this.takesAlong ? "take-along" : "switch"));
    } else {
      const isInTerminal = ctx.mode === "tui";
      const farewell = await host.close();
      if (reason === "quit") printFarewell(farewell, isInTerminal);
    }
  }

  /** `targetFile` is that of a session that is to be resumed. */
  async confirmLeaving(targetFile?: string): Promise<{ cancel: boolean } | undefined> {
    const choice = this.opened && (await askAboutMonitors(this, targetFile));
    this.takesAlong = choice === "take-along";
    return choice === "cancel" ? { cancel: true } : undefined;
  }

  /** Its own engine, with the shell as Pi's bash tool would use it now. */
  async engineForCommands(): Promise<Client> {
    const client = await this.host.own();
    await client.call.setShell(this.shell);
    return client;
  }

  notify(message: string, level: "info" | "warning" | "error" = "info"): void {
    debug(level, message);
    if (this.screen?.hasUI) this.screen.ui.notify(cleanText(message), level);
    else if (this.screen && level !== "info") console.error(`pi-monitors: ${cleanText(message)}`);
  }

  /** For work that no one awaits, whose failure would otherwise end Pi. The host itself deals with a dead engine. */
  inBackground(work: Promise<unknown> | undefined): void {
    work?.catch((error) => (error instanceof EngineGone ? debug(error) : this.notify(messageOf(error), "error")));
  }

  private get parts(): Opened {
    if (this.opened) return this.opened;
    throw new Error(this.failure);
  }

  private findAgentSession(): void {
    this.agentSession = findAgentSession(this.pi, this.kit.AgentSession);
    if (this.agentSession) beforeDispose(this.agentSession, () => this.inBackground(this.close("quit")), this.closing);
    if (ToolResultHooks.of(this.agentSession)) return;
    this.notify(
      "This version of Pi does not let pi-monitors run the hooks that mask secrets, so the agent gets no output from monitors. Upgrade pi-monitors.",
      "error",
    );
  }

  /** A container may keep Pi's sessions, and not the folder of the loops files. */
  private tellOfLostLoops(ledger: Ledger): void {
    const path = loopsPath(this.host.listing.id);
    const { loops } = ledger;
    if (loops.length === 0 || existsSync(path)) return;
    this.delivery.sendNote(loopsLostNote(loops));
    const names = loops.map((loop) => `\n  ${loopLabel(loop)}`).join("");
    this.notify(`This session has lost ${plural(loops.length, "loop")}, as ${path} is missing:${names}`, "warning");
    ledger.update({ open: ledger.open, lastIds: ledger.lastIds, loops: [] });
  }

  /** What the session before this one has left, if this one can use it. */
  private async takeHandover(
    reason: SessionStartEvent["reason"],
    ctx: ExtensionContext,
  ): Promise<Handover | undefined> {
    if (reason === "startup") return undefined;
    const id = ctx.sessionManager.getSessionId();
    const handover = takeHandover(reason === "reload" ? id : undefined);
    if (!handover && reason === "reload") await endEngineOfFirstRelease(id);
    if (handover?.listing.protocol === PROTOCOL && handover.listing.project === realPath(ctx.cwd)) return handover;
    discardHandover(handover);
    return undefined;
  }

  private async openHost(ctx: ExtensionContext, ledger: Ledger, handover: Handover | undefined): Promise<void> {
    const { sessionManager } = ctx;
    const id = sessionManager.getSessionId();
    // A session that is not saved may still borrow the id of one that is.
    const isThrowaway = sessionManager.getSessionFile() === undefined && !existsSync(loopsPath(id));
    const hasTerminal = ctx.mode === "tui";
    const isAttended = hasTerminal || ctx.mode === "rpc";
    const settings = {
      session: { id, name: this.pi.getSessionName(), cwd: ctx.cwd, isAttended, hasTerminal, isThrowaway },
      bundle: this.kit.install.bundle,
      maxLogBytes: logCapOrDefault((message) => ctx.ui.notify(message, "warning")),
      hasLoops: () => mayHaveLoops(loopsPath(id)),
      describe: () => ({
        shell: shellOf(this.pi, ctx, this.kit),
        sessionFile: sessionManager.getSessionFile(),
        loopsPath: loopsPath(id),
        lastIds: ledger.lastIds,
        lastFires: this.delivery.lastFires(ctx),
        run: this.delivery.courier.run,
        lastEditAt: this.delivery.lastEditAt,
      }),
    };
    const host = new Host(settings, handover);
    this.opened = { ctx, host, project: new Project(host), ledger };
    this.delivery.prompts.start(this.kit.AgentSession, ctx, this.closing);
    host.on("warning", (message) => this.notify(message, "warning"));
    host.on("announced", (needs) => this.announce(needs));
    host.on("event", (name, payload, isFromOwnEngine) => this.events.publish(name, payload, isFromOwnEngine));
    host.on("down", (status) =>
      this.delivery.sendNote(engineDownNote(status?.open.filter(({ isPrivate }) => !isPrivate) ?? [])),
    );
    host.on("status", (status) => {
      this.delivery.courier.statusChanged(status);
      this.events.listenFor(status?.events ?? []);
      this.showStatus(status);
      ledger.update(status ?? { open: [], lastIds: ledger.lastIds });
    });
    await host.open();
  }

  /** Adopts the project's kept monitors, and tells the agent of those that it still waits for in vain. */
  private async catchUp(unheardOf: OpenMonitor[], ledger: Ledger, isUpgrade: boolean): Promise<void> {
    if (this.isAttended) await this.host.adopt();
    if (this.closing.aborted) return;
    const open = this.status?.open ?? [];
    const gone = unheardOf.filter(({ id }) => !open.some((monitor) => monitor.id === id));
    if (gone.length === 0) return;
    const snapshot = gone.some(({ keep }) => keep) ? await this.project.snapshot() : undefined;
    if (this.closing.aborted) return;
    this.delivery.sendNote(goneNote(isUpgrade ? "upgraded" : "closed", gone, snapshot));
    ledger.update({ open: this.status?.open ?? [], lastIds: ledger.lastIds });
    const stopped = gone.filter(({ keep, ending }) => !keep && !ending).length;
    if (isUpgrade && stopped > 0)
      this.notify(`The upgrade of pi-monitors has stopped ${plural(stopped, "monitor")}.`, "warning");
  }

  /** Where the engine runs, the call is made at once, so that it keeps its place among the others. */
  private async emitToLoops(name: string, text: string, toolCallId: string | undefined): Promise<unknown> {
    const { call } = this.host.ownClient ?? (await this.host.own());
    return call.emit(name, text, toolCallId);
  }

  private announce(needs: Need[]): void {
    const { host } = this;
    if (host.listing.hasTerminal) process.stdout.write(notificationOf(host.project, needs, process.env));
    const lines = needs.flatMap(({ item, reason, advice }) =>
      advice ? `${item} ${reason.replace(/[^.!?…]$/, "$&.")} ${advice}` : [],
    );
    if (lines.length > 0) this.notify(lines.join("\n"), "warning");
  }

  private showStatus(status: LeaseStatus | undefined): void {
    const emphasize: Emphasis = (tone, words) => (this.ctx.mode === "tui" ? this.ctx.ui.theme.fg(tone, words) : words);
    const text = status && statusLine(status, emphasize);
    if (text !== this.shownStatus) this.opened?.ctx.ui.setStatus("pi-monitors", text);
    this.shownStatus = text;
  }
}
