import { EventEmitter } from "node:events";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { render } from "ink-testing-library";
import { createElement } from "react";
import { onTestFinished, vi } from "vitest";
import { Project } from "../../src/client/project.ts";
import { keyOf, SessionFeed } from "../../src/client/session-feed.ts";
import { LogReader } from "../../src/output/log-reader.ts";
import { searchPattern } from "../../src/output/pattern.ts";
import { findSegments } from "../../src/output/search.ts";
import { App } from "../../ui/components/app.tsx";
import { Live } from "../../ui/full-screen.tsx";
import { ACTIONS } from "../../ui/model/actions.ts";
import { Dashboard } from "../../ui/model/dashboard.ts";
import { STYLE_CODES, terminalTheme } from "../../ui/theme.ts";
import { Rig } from "./fixtures.js";
import { scratchFolder } from "./scratch-folder.js";

/** Searches a log as the engine does. */
export const finderFor =
  (view) =>
  async ({ query, limit, ...scan }, signal) => {
    const reader = new LogReader(view());
    return findSegments(reader, searchPattern(query), { ...scan, signal }, limit).finally(() => reader.close());
  };

/** One session of an engine in this process, which it calls as the user. `call` records that. */
class RigFeed {
  constructor(session) {
    const { engine, listing } = session;
    this.clock = session.clock;
    this.target = { project: engine.boot.project, listing };
    this.key = keyOf(this.target);
    this.user = Rig.prototype.user.call(session);
    this.call = Object.fromEntries(Object.entries(this.user.call).map(([name, real]) => [name, vi.fn(real)]));
    const reach = async () => ({ call: this.call, cancellable: (_signal, start) => start() });
    // Any other finds the engine by its kept file.
    const ownIfNeeded = listing?.folder === engine.boot.folder ? reach : async () => undefined;
    this.project = new Project({ ...this.target, own: reach, ownIfNeeded, at: reach });
    const read = this.project.snapshot.bind(this.project);
    // A real snapshot is dated by the machine's clock, and has come over a socket.
    this.project.snapshot = async () => structuredClone({ ...(await read()), takenAt: this.clock.now() });
  }

  setInSight(isInSight) {
    this.isInSight = isInSight;
  }

  refresh = SessionFeed.prototype.refresh;

  /** `RigFollower` tells of all feeds at once, after it has refreshed them. */
  changed() {}
}

/** Follows rigs as `Follower` does sessions, but looks only when it is asked to. */
class RigFollower extends EventEmitter {
  isConnecting = false;

  constructor(sessions, showsAll) {
    super();
    this.all = sessions.map((session) => new RigFeed(session));
    this.showsAll = showsAll;
    this.feeds = showsAll ? this.all : this.all.slice(0, 1);
  }

  show(target) {
    this.showsAll = target === undefined;
    this.feeds = this.all.filter((feed) => this.showsAll || feed.target === target);
    this.emit("changed");
  }

  async refresh() {
    await Promise.all(this.all.map((feed) => feed.refresh()));
    this.emit("changed");
  }

  close() {
    for (const { user } of this.all) user.disconnect();
  }
}

const unstyled = (frame) => frame.replace(STYLE_CODES, "");

async function mountOn(follower, size, elementOf, answered = follower.all) {
  await Promise.all(answered.map((feed) => feed.refresh()));
  const place = { hugs: false, copy: vi.fn(async () => {}), ring: vi.fn(), quit: vi.fn(), actions: ACTIONS };
  const dashboard = new Dashboard(follower, place, size, follower.all[0].clock);
  const ink = render(null);
  // The library's terminal is always 100 columns wide.
  Object.defineProperty(ink.stdout, "columns", { get: () => dashboard.state.size.columns });
  onTestFinished(() => void [ink.unmount(), dashboard.close()]);
  const screen = () => {
    ink.rerender(elementOf(dashboard));
    return unstyled(ink.lastFrame());
  };
  const press = (...names) => {
    for (const name of names) dashboard.press(typeof name === "string" ? { name } : name);
    return screen();
  };
  const refresh = async () => {
    await follower.refresh();
    return screen();
  };
  screen();
  const calls = follower.all.map(({ call }) => call);
  return { dashboard, call: calls[0], calls, place, ink, screen, press, refresh };
}

const SIZE = { columns: 100, rows: 24 };
const appOf = (store) => createElement(App, { store, theme: terminalTheme });
const liveOf = (dashboard) => createElement(Live, { dashboard, theme: terminalTheme });

/** The real store and components over a rig's engine. */
export const mount = (rig, size = SIZE) => mountOn(new RigFollower([rig], false), size, appOf);

/** The same, showing all projects. `calls` has the calls to each session's engine. */
export const mountAll = (sessions, size = SIZE) => mountOn(new RigFollower(sessions, true), size, appOf);

/** All projects, at a moment when only the first session has answered. */
export function mountPartly(sessions) {
  const follower = new RigFollower(sessions, true);
  return mountOn(follower, SIZE, appOf, follower.all.slice(0, 1));
}

export const mountWithInput = (rig) => mountOn(new RigFollower([rig], false), SIZE, liveOf);

/** A rig in a project folder of this name. */
export async function projectRig(name, { session, ...options } = {}) {
  const cwd = join(scratchFolder(), name);
  mkdirSync(cwd);
  const rig = await Rig.start({ cwd, ...options });
  if (session) rig.listing.name = session;
  return rig;
}
