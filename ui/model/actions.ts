import { attach } from "../../src/client/attach.ts";
import { defaultShell } from "../../src/process/default-shell.ts";
import type { LoopView, MonitorView } from "../../src/state/views.ts";
import type { Action, Dashboard, Screen } from "./dashboard.ts";

const SCROLLING: Screen[] = ["overview", "pager", "wakes", "help", "sessions"];
const WHEEL_ROWS = 3;

const isRunning = ({ monitor }: Dashboard): boolean => monitor?.phase.status === "running";
const hasMonitor = ({ monitor }: Dashboard): boolean => monitor !== undefined;
const hasLoop = ({ loop }: Dashboard): boolean => loop !== undefined;
const keepHint = ({ monitor }: Dashboard): string => (monitor?.keep ? "unkeep" : "keep");
const named = (verb: string, kind: string, item: MonitorView | LoopView | undefined): string =>
  `${verb} ${kind} #${item?.id} (${item?.name})`;

/** Every key of the dashboard. The first action that applies wins, and the hints and the help are read from here. */
export const ACTIONS: Action[] = [
  { on: SCROLLING, keys: ["up", "k"], does: "up", run: (d) => d.move(-1) },
  { on: SCROLLING, keys: ["down", "j"], does: "down", run: (d) => d.move(1) },
  { on: SCROLLING, keys: ["wheelup"], does: "", run: (d) => d.move(d.screen === "pager" ? -WHEEL_ROWS : -1) },
  { on: SCROLLING, keys: ["wheeldown"], does: "", run: (d) => d.move(d.screen === "pager" ? WHEEL_ROWS : 1) },
  { on: SCROLLING, keys: ["pageup", "b", "ctrl+b"], does: "a page up", run: (d) => d.move(-d.pageRows) },
  { on: SCROLLING, keys: ["pagedown", "f", "ctrl+f"], does: "a page down", run: (d) => d.move(d.pageRows) },
  { on: ["pager"], keys: [" "], does: "a page down", run: (d) => d.move(d.pageRows) },
  { on: ["pager"], keys: ["home", "g"], does: "the beginning", run: (d) => d.pager?.toStart() },
  {
    on: ["pager"],
    keys: ["end", "G", "F"],
    does: "the end, and follow",
    hint: (d) => (d.pager?.isFollowing ? "" : "follow"),
    run: (d) => d.pager?.toEnd(),
  },
  { on: ["overview", "wakes", "help"], keys: ["home", "g"], does: "the first", run: (d) => d.move(-1e6) },
  { on: ["overview", "wakes", "help"], keys: ["end", "G"], does: "the last", run: (d) => d.move(1e6) },
  { on: ["sessions"], keys: ["enter", " "], does: "show this session", hint: "show", run: (d) => d.chooseSession() },
  {
    on: ["overview"],
    keys: ["enter", " "],
    does: "open a monitor's output",
    hint: "output",
    applies: hasMonitor,
    run: (d) => d.openPager(),
  },
  {
    on: ["overview"],
    keys: ["enter", " "],
    does: "show or hide a loop's details",
    hint: "details",
    applies: hasLoop,
    run: ({ overview }) => Object.assign(overview, { showsDetails: !overview.showsDetails }),
  },
  {
    on: ["overview"],
    keys: ["p"],
    does: "pause or resume a loop",
    hint: (d) => (d.loop?.status === "paused" ? "resume" : "pause"),
    applies: hasLoop,
    run: (d) => d.manageLoop(d.loop?.status === "paused" ? "resume" : "pause"),
  },
  {
    on: ["pager"],
    keys: ["/"],
    does: "search the whole log (smart case)",
    hint: "search",
    run: (d) => d.ask({ label: "/", submit: (query) => d.pager?.searchFor(query) }),
  },
  {
    on: ["pager"],
    keys: ["n"],
    does: "the next match",
    hint: (d) => (d.pager?.query ? "next" : ""),
    run: (d) => d.pager?.findNext(false),
  },
  { on: ["pager"], keys: ["N"], does: "the previous match", run: (d) => d.pager?.findNext(true) },
  {
    on: ["pager"],
    keys: ["&"],
    does: "show only matching lines; with no text, all",
    hint: "filter",
    run: (d) => d.ask({ label: "&", submit: (query) => d.pager?.showOnly(query) }),
  },
  {
    on: ["pager"],
    keys: ["i"],
    does: "type a line into a terminal monitor",
    hint: "type",
    applies: (d) => isRunning(d) && d.monitor?.terminal === true,
    run: (d) =>
      d.ask({ label: "input: ", submit: (text) => d.changeMonitor((engine, id) => engine.typeInto(id, { text })) }),
  },
  {
    on: ["overview", "pager"],
    keys: ["t"],
    does: "take over a terminal monitor, until Ctrl+]",
    hint: "take over",
    applies: (d) => isRunning(d) && d.monitor?.terminal === true,
    run: (d) => d.changeMonitor((engine, id) => d.place.lendTerminal((signal) => attach(engine, id, process, signal))),
  },
  {
    on: ["overview", "pager"],
    keys: ["s"],
    does: "stop a monitor",
    hint: "stop",
    applies: isRunning,
    confirm: (d) => named("stop", "monitor", d.monitor),
    run: (d) => d.stopMonitor(),
  },
  {
    on: ["overview"],
    keys: ["d"],
    does: "dismiss a finished monitor",
    hint: "dismiss",
    applies: (d) => hasMonitor(d) && !isRunning(d),
    confirm: (d) => named("dismiss", "monitor", d.monitor),
    run: (d) => d.changeMonitor((engine, id) => engine.dismissMonitor(id)),
  },
  {
    on: ["overview"],
    keys: ["d"],
    does: "delete a loop",
    hint: "delete",
    applies: hasLoop,
    confirm: (d) => named("delete", "loop", d.loop),
    run: (d) => d.manageLoop("delete"),
  },
  {
    on: ["overview", "pager"],
    keys: ["R"],
    does: "restart a monitor",
    hint: (d) => (d.screen === "overview" ? "restart" : ""),
    applies: hasMonitor,
    confirm: (d) => named("restart", "monitor", d.monitor),
    run: (d) => d.changeMonitor((engine, id) => engine.restartMonitor(id, defaultShell())),
  },
  {
    on: ["overview", "pager"],
    keys: ["K"],
    does: "let a monitor outlive Pi, or no longer",
    hint: (d) => (d.screen === "overview" ? keepHint(d) : ""),
    applies: (d) => isRunning(d) || d.monitor?.keep === true,
    run: (d) => {
      const keep = !d.monitor?.keep;
      return d.changeMonitor((engine, id) => engine.updateMonitor(id, { keep }));
    },
  },
  {
    on: ["overview"],
    keys: ["R"],
    does: "fire a loop now",
    hint: "fire",
    applies: hasLoop,
    confirm: (d) => named("fire", "loop", d.loop),
    run: (d) => d.manageLoop("fire"),
  },
  { on: ["pager"], keys: ["w"], does: "wrap on or off", hint: "wrap", run: (d) => d.pager?.toggleWrap() },
  { on: ["pager"], keys: ["left", "h"], does: "left, when not wrapped", run: (d) => d.pager?.scrollSideways(-1) },
  { on: ["pager"], keys: ["right", "l"], does: "right, when not wrapped", run: (d) => d.pager?.scrollSideways(1) },
  {
    on: ["pager"],
    keys: ["a"],
    does: "the command's own colours on or off",
    hint: "colours",
    run: ({ pager }) => pager && Object.assign(pager, { hasColors: !pager.hasColors }),
  },
  { on: ["pager"], keys: ["y"], does: "copy the log's path", run: (d) => d.copyLogPath() },
  {
    on: ["overview"],
    keys: ["/"],
    does: "filter the list",
    hint: "filter",
    run: (d) => d.ask({ label: "/", edit: (filter) => Object.assign(d.overview, { filter }) }),
  },
  {
    on: ["overview", "wakes"],
    keys: ["tab", "shift+tab"],
    does: "switch between Overview and Wakes",
    hint: (d) => (d.screen === "wakes" ? "overview" : "wakes"),
    run: (d) => d.switchTab(),
  },
  { on: ["overview", "pager", "wakes", "status"], keys: ["r"], does: "refresh", run: (d) => d.refresh() },
  { on: ["overview", "pager", "wakes"], keys: ["?"], does: "this help", hint: "help", run: (d) => d.toggleHelp() },
  { on: ["help"], keys: ["q", "?", "escape", "ctrl+c"], does: "", hint: "back", run: (d) => d.toggleHelp() },
  {
    on: ["pager"],
    keys: ["escape", "ctrl+c"],
    does: "cancel a search under way",
    hint: "cancel",
    applies: ({ pager }) => pager?.searching !== undefined,
    run: ({ pager }) => pager?.searching?.abort(),
  },
  {
    on: ["overview"],
    keys: ["escape"],
    does: "clear the filter",
    hint: "all",
    applies: ({ overview }) => overview.filter !== "",
    run: ({ overview }) => Object.assign(overview, { filter: "" }),
  },
  { on: ["pager"], keys: ["q", "escape", "ctrl+c"], does: "back", hint: "back", run: (d) => d.closePager() },
  {
    on: ["overview", "wakes", "sessions", "status"],
    keys: ["q", "escape", "ctrl+c"],
    does: "close",
    hint: "close",
    run: (d) => d.quit(),
  },
];
