import type { Socket } from "node:net";
import type { Run, Stream } from "../process/run.ts";
import type { Exit } from "../state/views.ts";
import { hasCode, messageOf, quote } from "../system/errors.ts";
import { askHerdr, type HerdrMessage, herdrSocketPath, type Pane } from "./herdr-socket.ts";

const STATUS_CHANGED = "pane.agent_status_changed";
/** A pane's own subscription stays silent when it closes or moves. Only these, which cover all panes, tell. */
const LAYOUT_EVENTS = ["pane.closed", "pane.exited", "pane.moved", "tab.closed", "workspace.closed"];

/** Subscribes to a pane's agent status, or refuses. */
export async function subscribeToPane(paneId: string, env: Record<string, string | undefined>): Promise<PaneWatch> {
  const path = herdrSocketPath(env);
  const watch = new PaneWatch(path, paneId);
  try {
    const pane = await watch.open();
    if (![paneId, pane.pane_id].includes(env.HERDR_PANE_ID ?? "")) return watch;
  } catch (error) {
    watch.stop();
    const remedy = hasCode(error, "pane_not_found")
      ? "Give the pane id that Herdr returned, not an agent's name."
      : `Start Herdr, or set HERDR_SOCKET_PATH if it does not listen at ${path}.`;
    throw new Error(`herdrPaneId ${quote(paneId)} cannot be watched: ${messageOf(error)}. ${remedy}`);
  }
  watch.stop();
  throw new Error(`herdrPaneId ${quote(paneId)} is Pi's own pane, so each wake would cause the next. Give a worker's.`);
}

/** A subscription that looks like a command: it prints each status as a `monitorOutcome`, and ends with its pane. */
class PaneWatch implements Run {
  /** The status when the subscription began. */
  status = "unknown";
  private readonly exit = Promise.withResolvers<Exit>();
  readonly ended = this.exit.promise;
  private pane: Pane;
  private socket: Socket | undefined;
  private lastStatus: string | undefined;
  private unprinted: string[] = [];
  private output: ((stream: Stream, chunk: Buffer) => void) | undefined;
  private isOver = false;
  /** Messages are dealt with in turn, since some need an answer from Herdr first. */
  private work: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly path: string,
    paneId: string,
  ) {
    this.pane = { pane_id: paneId };
  }

  async open(): Promise<Pane> {
    const opening = this.subscribe(this.pane.pane_id);
    this.work = Promise.allSettled([opening]);
    await opening;
    this.print(`Herdr signal subscription ready: pane ${this.pane.pane_id} is ${this.status}`);
    return this.pane;
  }

  pipeTo(output: (stream: Stream, chunk: Buffer) => void): Run {
    this.output = output;
    for (const line of this.unprinted.splice(0)) this.print(line);
    return this;
  }

  stop(failure?: string): void {
    this.isOver = true;
    this.socket?.destroy();
    this.exit.resolve({ failure });
  }

  /** Herdr sends no first state, and none for the time between two subscriptions, so it is read after each. */
  private async subscribe(paneId: string): Promise<void> {
    const subscriptions = [{ type: STATUS_CHANGED, pane_id: paneId }, ...LAYOUT_EVENTS.map((type) => ({ type }))];
    this.socket?.destroy();
    this.socket = undefined;
    const request = { method: "events.subscribe", params: { subscriptions } };
    const { socket } = await askHerdr(this.path, request, (message) => this.inTurn(() => this.handle(message)));
    this.socket = socket;
    if (this.isOver) socket.destroy();
    socket.on("close", () =>
      this.inTurn(() => this.socket === socket && this.stop("the connection to Herdr was lost")),
    );
    this.pane = await this.read(paneId);
    const status = this.pane.agent_status ?? "unknown";
    if (this.lastStatus === undefined) this.status = this.lastStatus = status;
    this.report(status);
  }

  private async read(paneId: string): Promise<Pane> {
    const { pane } = await askHerdr(this.path, { method: "pane.get", params: { pane_id: paneId } });
    if (!pane) throw new Error("Herdr's answer names no pane");
    return pane;
  }

  private inTurn(step: () => unknown): void {
    this.work = this.work
      .then(() => this.isOver || step())
      .catch((error) => {
        const isClosed = hasCode(error, "pane_not_found");
        this.stop(isClosed ? `pane ${this.pane.pane_id} was closed` : `Herdr failed: ${messageOf(error)}`);
      });
  }

  private async handle({ event, data = {}, error }: HerdrMessage): Promise<void> {
    const { pane_id } = this.pane;
    const kind = event?.replace(".", "_");
    if (error) {
      if (error.code !== "events_lost") throw new Error(error.message ?? error.code);
      await this.subscribe(pane_id);
    } else if (kind === "pane_agent_status_changed") {
      this.report(data.agent_status ?? "unknown");
    } else if (kind === "pane_moved") {
      if (data.previous_pane_id === pane_id && data.pane) await this.follow(data.pane.pane_id);
    } else if (data.pane_id === pane_id || kind === "tab_closed" || kind === "workspace_closed") {
      // Closing a workspace also closes those of its worktrees, which the event does not name.
      // Old events are replayed, so only a pane that cannot be found has closed.
      await this.read(pane_id);
    }
  }

  private async follow(movedTo: string): Promise<void> {
    const { pane_id } = this.pane;
    // A replayed move leaves the pane where it is, and after a real one the old id may still lead to it.
    const pane = await this.read(pane_id).catch((error) => {
      if (hasCode(error, "pane_not_found")) return this.read(movedTo);
      throw error;
    });
    this.pane = pane;
    if (pane.pane_id === pane_id) return;
    this.print(`Pane ${pane_id} has moved to ${pane.pane_id}`);
    await this.subscribe(pane.pane_id);
  }

  private report(status: string): void {
    if (status === this.lastStatus) return;
    this.lastStatus = status;
    this.print(JSON.stringify({ monitorOutcome: { status } }));
  }

  private print(line: string): void {
    if (this.output) this.output("stdout", Buffer.from(`${line}\n`));
    else this.unprinted.push(line);
  }
}
