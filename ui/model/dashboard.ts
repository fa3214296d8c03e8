import type { Client } from "../../src/client/client.ts";
import type { Follower, Link } from "../../src/client/follower.ts";
import type { Project } from "../../src/client/project.ts";
import type { Reader } from "../../src/client/reader.ts";
import type { LoopAction } from "../../src/loops/scheduler.ts";
import { logCaveats } from "../../src/state/describe.ts";
import type { LoopView, MonitorView, Snapshot } from "../../src/state/views.ts";
import { messageOf } from "../../src/system/errors.ts";
import { Alarm } from "../../src/time/alarm.ts";
import { type Clock, timerClock } from "../../src/time/clock.ts";
import { isCharacter, type Key } from "./keys.ts";
import { innerHeight, innerWidth, type Size } from "./layout.ts";
import { Overview } from "./overview.ts";
import { Pager } from "./pager.ts";

const CONFIRM_MS = 4000;

export type Screen = "overview" | "wakes" | "pager" | "help" | "sessions" | "status";

export interface Action {
  on: Screen[];
  keys: string[];
  /** What it does, for the help. */
  does: string;
  /** A word for the hints under the frame. Only the most useful actions have one. */
  hint?: string | ((dashboard: Dashboard) => string);
  applies?(dashboard: Dashboard): boolean;
  /** Makes it a doubled key: says what the second press will do. */
  confirm?(dashboard: Dashboard): string;
  run(dashboard: Dashboard): unknown;
}

/** Where the dashboard is shown. */
export interface Place {
  /** An overlay takes only the rows that it needs. */
  hugs: boolean;
  copy(text: string): Promise<void>;
  quit(): void;
  /** Leaves the terminal alone while `use` runs. The signal says that the dashboard is closing. */
  lendTerminal(use: (signal: AbortSignal) => Promise<unknown>): Promise<void>;
  /** The keys that work there. */
  actions: Action[];
}

export interface Prompt {
  label: string;
  text: string;
  /** Called for each change, and with nothing on Escape. */
  edit?(text: string): unknown;
  submit?(text: string): unknown;
}

/** All that the dashboard shows and what keys do to it, in both places. The components only draw it. */
export class Dashboard {
  readonly overview = new Overview();
  pager: Pager | undefined;
  prompt: Prompt | undefined;
  message: { text: string; tone: "warning" | "error" | "muted" } | undefined;
  tab: "overview" | "wakes" = "overview";
  /** How far the wakes or the help are scrolled, or which session is chosen. The view that shows it sets the limit. */
  readonly scroll = { at: 0, limit: 0 };
  /** Counts changes, for React. */
  version = 0;
  private pagerSource: Promise<Reader> | undefined;
  private showsHelp = false;
  private isClosed = false;
  private armed: { action: Action; target: string | undefined } | undefined;
  private shownProject: string | undefined;
  private readonly fade: Alarm;
  private readonly listeners = new Set<() => void>();

  constructor(
    private readonly follower: Pick<Follower, "link" | "on" | "choose" | "refresh" | "close">,
    readonly place: Place,
    public size: Size,
    clock: Clock = timerClock,
  ) {
    this.fade = new Alarm(clock, () => {
      this.message = undefined;
      this.armed = undefined;
      this.update();
    });
    follower.on("changed", () => this.update());
    this.update();
  }

  get link(): Link {
    return this.follower.link;
  }

  get snapshot(): Snapshot | undefined {
    return this.link.state === "live" ? this.link.snapshot : undefined;
  }

  get screen(): Screen {
    if (this.link.state !== "live") return this.link.state === "choosing" ? "sessions" : "status";
    return this.showsHelp ? "help" : this.pager ? "pager" : this.tab;
  }

  /** The monitor that keys act on. */
  get monitor(): MonitorView | undefined {
    const { pager } = this;
    return pager ? this.snapshot?.monitors.find(({ id }) => id === pager.monitorId) : this.overview.selected?.monitor;
  }

  get loop(): LoopView | undefined {
    return this.pager ? undefined : this.overview.selected?.loop;
  }

  /** What must not be missed, shown above the screen's own rows. */
  get alerts(): string[] {
    const { snapshot, monitor, pager } = this;
    const alerts = pager
      ? monitor
        ? logCaveats(monitor.log)
        : []
      : [snapshot?.loopsProblem].flatMap((each) => each ?? []);
    return alerts.slice(0, Math.max(innerHeight(this.size) - 3, 0));
  }

  /** Those that apply at this moment. */
  get actions(): Action[] {
    return this.place.actions.filter(({ on, applies }) => on.includes(this.screen) && (applies?.(this) ?? true));
  }

  get pageRows(): number {
    if (this.screen === "overview") return this.overview.layout.listRows;
    return this.screen === "pager" ? (this.pager?.height ?? 1) : innerHeight(this.size);
  }

  subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  resize(size: Size): void {
    if (size.columns === this.size.columns && size.rows === this.size.rows) return;
    this.size = size;
    this.update();
  }

  press(key: Key): void {
    if (this.prompt) this.type(this.prompt, key.name);
    else this.act(key);
    this.update();
  }

  /** Pasted text is text, and never keys. */
  paste(text: string): void {
    for (const character of text) if (this.prompt && isCharacter(character)) this.type(this.prompt, character);
    this.update();
  }

  move(by: number): void {
    if (this.screen === "pager") this.pager?.scroll(by);
    else if (this.screen === "overview") this.overview.select(this.overview.index + by);
    else this.scroll.at = Math.max(Math.min(this.scroll.at + by, this.scroll.limit), 0);
  }

  ask(prompt: Omit<Prompt, "text">): void {
    this.prompt = { ...prompt, text: "" };
    prompt.edit?.("");
  }

  switchTab(): void {
    this.tab = this.tab === "wakes" ? "overview" : "wakes";
    this.scroll.at = 0;
  }

  toggleHelp(): void {
    this.showsHelp = !this.showsHelp;
    this.scroll.at = 0;
  }

  chooseSession(): void {
    const session = this.link.state === "choosing" ? this.link.targets[this.scroll.at] : undefined;
    if (session) this.follower.choose(session);
  }

  async stopMonitor(): Promise<void> {
    const id = this.monitor?.id ?? "";
    await (await this.project.readerOf(id)).stop(id);
  }

  /** Has the engine of the monitor that keys act on do something to it. */
  async changeMonitor(change: (engine: Client["call"], id: string) => Promise<unknown>): Promise<void> {
    const id = this.monitor?.id ?? "";
    await change(await this.project.engineOf(id), id);
  }

  async manageLoop(action: LoopAction): Promise<void> {
    const id = this.loop?.id ?? "";
    await (await this.project.engines.own()).call.manageLoop(id, action, "user");
  }

  async openPager(): Promise<void> {
    const id = this.monitor?.id ?? "";
    this.pager = new Pager(id, {
      find: async (search, signal) => (await this.project.readerOf(id)).searchLog(id, search, signal),
      changed: () => this.update(),
      say: (text, isError) => this.say(text, isError ? "error" : "muted"),
    });
    this.pagerSource = this.project.readerOf(id);
    await (await this.pagerSource).show(id);
  }

  async closePager(): Promise<void> {
    this.pager?.close();
    this.pager = undefined;
    await (await this.pagerSource)?.show(undefined);
  }

  async copyLogPath(): Promise<void> {
    await this.place.copy(this.monitor?.log.path ?? "");
    this.say("The log's path is copied.", "muted");
  }

  refresh(): Promise<void> {
    return this.follower.refresh();
  }

  quit(): void {
    this.place.quit();
  }

  close(): void {
    this.isClosed = true;
    this.listeners.clear();
    this.fade.clear();
    this.pager?.close();
    this.follower.close();
  }

  private get project(): Project {
    if (this.link.state === "live") return this.link.project;
    throw new Error("The dashboard is not connected to a session.");
  }

  private act({ name, isRepeat }: Key): void {
    const action = this.actions.find(({ keys }) => keys.includes(name));
    if (action?.confirm && isRepeat) return;
    const target = this.pager?.monitorId ?? this.overview.selected?.key;
    const isConfirmed = this.armed?.action === action && this.armed?.target === target;
    this.armed = undefined;
    this.message = undefined;
    if (action?.confirm && !isConfirmed) {
      this.say(`Press ${name} again to ${action.confirm(this)}`, "warning");
      this.armed = { action, target };
    } else if (action) this.attempt(() => action.run(this));
    else {
      const others = this.place.actions.filter(({ on, keys }) => on.includes(this.screen) && keys.includes(name));
      if (others.length > 0)
        this.say(`Not for this one. The key is to ${others.map(({ does }) => does).join(", or ")}.`, "muted");
    }
  }

  private type(prompt: Prompt, name: string): void {
    const isCancelled = name === "escape" || name === "ctrl+c" || (name === "backspace" && prompt.text === "");
    if (isCancelled || name === "ctrl+u") prompt.text = "";
    else if (name === "backspace") prompt.text = prompt.text.replace(/.$/u, "");
    else if (isCharacter(name)) prompt.text += name;
    prompt.edit?.(prompt.text);
    if (isCancelled || name === "enter") this.prompt = undefined;
    if (name === "enter") this.attempt(() => prompt.submit?.(prompt.text));
  }

  /** A failure becomes a message, and the engine's answer shows at once instead of with the next snapshot. */
  private attempt(work: () => unknown): void {
    const complain = (error: unknown): void => this.say(messageOf(error), "error");
    try {
      const result = work();
      if (result instanceof Promise) result.then(() => this.refresh()).catch(complain);
    } catch (error) {
      complain(error);
    }
  }

  private say(text: string, tone: "warning" | "error" | "muted"): void {
    // Closing fails the calls under way, and the timer of their message would hold the process for seconds.
    if (this.isClosed) return;
    this.message = { text, tone };
    this.armed = undefined;
    this.fade.setIn(CONFIRM_MS);
    this.update();
  }

  private update(): void {
    const { snapshot, overview, size } = this;
    // Another project's monitor with the same id is another monitor.
    const project = snapshot?.session.cwd;
    if (project !== this.shownProject || (this.pager && !this.monitor)) {
      this.pager?.close();
      this.pager = undefined;
      this.prompt = undefined;
      this.armed = undefined;
      this.shownProject = project;
    }
    if (snapshot) overview.update(snapshot);
    const width = innerWidth(size);
    const height = innerHeight(size) - this.alerts.length;
    // The pager's footer takes a row.
    if (this.pager && this.monitor)
      this.pager.layOut(this.monitor.log, width, Math.max(height - 1, 1), this.monitor.screen);
    else if (this.screen === "overview") overview.layOut(width, height, this.place.hugs);
    this.version++;
    for (const listener of this.listeners) listener();
  }
}
