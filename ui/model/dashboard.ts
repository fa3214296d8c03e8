import type { Follower } from "../../src/client/follower.ts";
import type { SessionFeed } from "../../src/client/session-feed.ts";
import { logCaveats } from "../../src/state/describe.ts";
import type { LoopView, MonitorView, Need } from "../../src/state/views.ts";
import { debug } from "../../src/system/debug.ts";
import { messageOf } from "../../src/system/errors.ts";
import { oneLine } from "../../src/text/text.ts";
import { Alarm } from "../../src/time/alarm.ts";
import { type Clock, timerClock } from "../../src/time/clock.ts";
import { wrapWords } from "../text.ts";
import type { Toned } from "../theme.ts";
import { Bell } from "./bell.ts";
import { helpRowsOf, hintsOf } from "./key-guide.ts";
import type { Key } from "./keys.ts";
import { innerHeight, innerWidth, type Size } from "./layout.ts";
import { type Group, groupsOf } from "./list.ts";
import { alertsOf, noticeOf, staleAlertOf } from "./notices.ts";
import { OpenLog } from "./open-log.ts";
import { Overview } from "./overview.ts";
import { Page } from "./page.ts";
import type { Pager } from "./pager.ts";
import { Prompt, type Question } from "./prompt.ts";
import type { BodyState, DashboardState, FooterState, TitleState } from "./state.ts";
import { titleOf } from "./title.ts";
import { wakeRowsOf } from "./wake-rows.ts";

const CONFIRM_MS = 4000;
/** The corners of the frame, and the spaces around the hints. */
const HINTS_MARGIN = 6;

export type Screen = "overview" | "wakes" | "pager" | "help" | "status";

export interface Action {
  on: Screen[];
  keys: string[];
  /** What it does, for the help. */
  does: string;
  /** A word for the hints under the frame. Only the most useful actions have one. */
  hint?: string | ((dashboard: Dashboard) => string);
  /** What it works on, if not on anything. */
  needs?: { words: string; isThere(dashboard: Dashboard): boolean };
  /** Makes it a doubled key: says what the second press will do. */
  confirm?(dashboard: Dashboard): string;
  run(dashboard: Dashboard): unknown;
}

/** Where the dashboard is shown. */
export interface Place {
  /** An overlay takes only the rows that it needs. */
  hugs: boolean;
  copy(text: string): Promise<void>;
  /** Absent where Pi does the ringing. */
  ring?(project: string, needs: Need[]): void;
  quit(): void;
  /** Leaves the terminal alone while `use` runs. The signal says that the dashboard is closing. */
  lendTerminal(use: (signal: AbortSignal) => Promise<unknown>): Promise<void>;
  /** The keys that work there. */
  actions: Action[];
}

export type Sessions = Pick<
  Follower,
  "feeds" | "showsAll" | "isConnecting" | "failure" | "on" | "show" | "refresh" | "close"
>;

/** The store behind both dashboards. Keys and engines change it, and the components only read its `state`. */
export class Dashboard {
  state: DashboardState;
  readonly overview = new Overview();
  private tab: "overview" | "wakes" = "overview";
  private showsHelp = false;
  private log: OpenLog | undefined;
  private prompt: Prompt | undefined;
  private message: Toned | undefined;
  private warning: string | undefined;
  private armed: { action: Action; target: string | undefined } | undefined;
  private isClosed = false;
  private readonly page = new Page();
  private readonly bell: Bell | undefined;
  private readonly fade: Alarm;
  private readonly listeners = new Set<() => void>();

  constructor(
    readonly sessions: Sessions,
    readonly place: Place,
    private size: Size,
    clock: Clock = timerClock,
  ) {
    this.bell = place.ring && new Bell(place.ring);
    this.fade = new Alarm(clock, () => {
      this.message = undefined;
      this.armed = undefined;
      this.update();
    });
    sessions.on("changed", () => this.update());
    this.state = this.layOut();
  }

  get screen(): Screen {
    if (this.sessions.isConnecting || this.sessions.feeds.length === 0) return "status";
    if (this.showsHelp) return "help";
    return this.log ? "pager" : this.tab;
  }

  get pager(): Pager | undefined {
    return this.log?.pager;
  }

  /** The session that keys act on. */
  get feed(): SessionFeed | undefined {
    const { showsAll, feeds } = this.sessions;
    return this.log?.feed ?? (showsAll ? this.overview.selected?.feed : feeds[0]);
  }

  /** The monitor that keys act on. */
  get monitor(): MonitorView | undefined {
    const { selected } = this.overview;
    if (this.log) return this.log.monitor;
    return selected?.kind === "monitor" ? selected.monitor : undefined;
  }

  get loop(): LoopView | undefined {
    const { selected } = this.overview;
    return !this.log && selected?.kind === "loop" ? selected.loop : undefined;
  }

  get pageRows(): number {
    if (this.screen === "overview") return this.overview.height;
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
    this.overview.pinSelection();
    if (this.prompt) this.type(this.prompt, key.name);
    else this.act(key);
    this.update();
  }

  paste(text: string): void {
    this.prompt?.paste(text);
    this.update();
  }

  move(by: number): void {
    if (this.screen === "pager") this.pager?.scroll(by);
    else if (this.screen === "overview") this.overview.move(by);
    else this.page.move(by);
  }

  ask(question: Question): void {
    this.prompt = new Prompt(question);
  }

  switchTab(): void {
    this.tab = this.tab === "wakes" ? "overview" : "wakes";
    this.page.toStart();
  }

  toggleHelp(): void {
    this.showsHelp = !this.showsHelp;
    this.page.toStart();
  }

  async openPager(): Promise<void> {
    const { feed, monitor } = this;
    if (!feed || !monitor) return;
    this.log = new OpenLog(feed, monitor.id, {
      changed: () => this.update(),
      say: (text, isError) => this.say(text, isError ? "error" : "muted"),
    });
    await this.log.hold();
  }

  async closePager(): Promise<void> {
    const { log } = this;
    this.log = undefined;
    await log?.close();
  }

  say(text: string, tone: Toned["tone"]): void {
    // Closing fails the calls under way, and the timer of their message would hold the process for seconds.
    if (this.isClosed) return;
    this.setMessage(text, tone);
    this.update();
  }

  /** For what the footer could cut short, or the user could miss. It stays among the alerts until the next key. */
  warn(text: string): void {
    this.warning = oneLine(text, 1000);
    this.update();
  }

  close(): void {
    this.isClosed = true;
    this.listeners.clear();
    this.fade.clear();
    this.pager?.close();
    this.sessions.close();
  }

  private setMessage(text: string, tone: Toned["tone"]): void {
    this.message = { text: oneLine(text, 400), tone };
    this.armed = undefined;
    this.fade.setIn(CONFIRM_MS);
  }

  /** Those that apply at this moment. */
  private get actions(): Action[] {
    return this.place.actions.filter(({ on, needs }) => on.includes(this.screen) && (needs?.isThere(this) ?? true));
  }

  private act({ name, isRepeat }: Key): void {
    const action = this.actions.find(({ keys }) => keys.includes(name));
    if (action?.confirm && isRepeat) return;
    const target = this.log?.id ?? this.overview.selected?.key;
    const isConfirmed = this.armed?.action === action && this.armed?.target === target;
    this.armed = undefined;
    this.message = undefined;
    this.warning = undefined;
    if (!action) {
      this.explain(name);
    } else if (action.confirm && !isConfirmed) {
      this.say(`Press ${name} again to ${action.confirm(this)}`, "warning");
      this.armed = { action, target };
    } else {
      this.attempt(() => action.run(this));
    }
  }

  private explain(key: string): void {
    const others = this.place.actions.filter(({ on, keys }) => on.includes(this.screen) && keys.includes(key));
    const wanted = others.flatMap(({ needs }) => needs?.words ?? []);
    if (wanted.length > 0) this.say(`That key works on ${wanted.join(" or ")}.`, "muted");
  }

  private type(prompt: Prompt, key: string): void {
    const outcome = prompt.type(key);
    if (outcome !== "open") this.prompt = undefined;
    if (outcome === "entered") this.attempt(() => prompt.question.submit?.(prompt.text));
  }

  /** A failure becomes a message, and the engine's answer shows at once instead of with the next snapshot. */
  private attempt(work: () => unknown): void {
    const { feed } = this;
    const complain = (error: unknown): void => this.say(messageOf(error), "error");
    try {
      const result = work();
      if (result instanceof Promise) result.then(() => this.sessions.refresh(feed)).catch(complain);
    } catch (error) {
      complain(error);
    }
  }

  private update(): void {
    if (this.isClosed) return;
    this.state = this.layOut();
    for (const listener of this.listeners) listener();
  }

  private layOut(): DashboardState {
    const { sessions, size, log } = this;
    if (log && !(sessions.feeds.includes(log.feed) && log.monitor)) this.leaveLostPager(log);
    const groups = sessions.isConnecting ? [] : groupsOf(sessions.feeds);
    this.overview.update(groups, sessions.showsAll);
    this.bell?.update(groups);
    const alerts = this.alertsOf(groups).slice(0, Math.max(Math.floor((innerHeight(size) - 1) / 3), 0));
    const body = this.bodyOf(groups, innerWidth(size), innerHeight(size) - alerts.length);
    this.lookAt(body);
    return { size, title: this.titleOf(groups), alerts, body, footer: this.footer };
  }

  /** An open prompt stays, or the rest of what the user is typing would act as keys on another monitor. */
  private leaveLostPager({ id }: OpenLog): void {
    this.setMessage(`Monitor #${id} is no longer listed, so its output was closed.`, "muted");
    this.closePager().catch((error) => debug("the engine of a monitor that is gone", error));
  }

  private alertsOf(groups: Group[]): string[] {
    const { sessions, log } = this;
    if (this.screen === "status") return [];
    const ofScreen = log?.monitor
      ? [staleAlertOf(log.feed), ...logCaveats(log.monitor.log)]
      : alertsOf(groups, sessions.showsAll);
    const problems = [sessions.failure, ...ofScreen].filter((text) => text !== undefined);
    const warning = this.warning === undefined ? [] : wrapWords(this.warning, innerWidth(this.size));
    return [...warning, ...problems.map((text) => oneLine(text, 400))];
  }

  private titleOf(groups: Group[]): TitleState {
    const { screen, log, tab } = this;
    if (screen === "status") return { kind: "plain", text: "pi-monitors" };
    if (screen === "help") return { kind: "plain", text: "pi-monitors keys" };
    if (log?.monitor) return { kind: "monitor", monitor: log.monitor, now: log.feed.snapshot?.takenAt ?? 0 };
    const { showsAll } = this.sessions;
    return titleOf({ groups, showsAll, tab, filter: this.overview.filter, columns: this.size.columns });
  }

  private bodyOf(groups: Group[], width: number, height: number): BodyState {
    const { screen, log, page, overview, sessions } = this;
    const { hugs, actions } = this.place;
    if (screen === "help") {
      const described = actions.filter(({ on, does }) => on.includes(log ? "pager" : "overview") && does !== "");
      return { kind: "help", page: page.layOut(helpRowsOf(described, width), height, hugs) };
    }
    // The pager's status takes a row.
    if (log?.monitor) return { kind: "pager", pager: log.pager.layOut(log.monitor, width, Math.max(height - 1, 1)) };
    if (screen === "wakes")
      return { kind: "wakes", page: page.layOut(wakeRowsOf(groups, sessions.showsAll, width), height, hugs) };
    if (!overview.isEmpty) return { kind: "overview", overview: overview.layOut(width, height, hugs) };
    return {
      kind: "notice",
      page: new Page().layOut(wrapWords(noticeOf(sessions, overview.filter), width), height, hugs),
    };
  }

  /** Tells each session whether its rows are on the screen. */
  private lookAt(body: BodyState): void {
    const { feeds, isConnecting } = this.sessions;
    if (isConnecting) return;
    const shown = body.kind === "overview" ? body.overview.rows.map(({ feed }) => feed) : [this.log?.feed];
    for (const feed of feeds) feed.setInSight(feeds.length === 1 || shown.includes(feed));
  }

  private get footer(): FooterState {
    const { prompt, message } = this;
    if (prompt) return { kind: "prompt", label: prompt.question.label, text: prompt.text };
    if (message) return { kind: "message", message };
    const hinted = this.actions.flatMap(({ hint, keys, confirm }) => {
      const does = typeof hint === "function" ? hint(this) : hint;
      return does ? { keys, confirm, does } : [];
    });
    return { kind: "hints", hints: hintsOf(hinted, this.size.columns - HINTS_MARGIN) };
  }
}
