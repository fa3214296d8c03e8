import { EventEmitter } from "node:events";
import { render } from "ink-testing-library";
import { createElement } from "react";
import { onTestFinished, vi } from "vitest";
import { Project } from "../../src/client/project.ts";
import { LogReader } from "../../src/output/log-reader.ts";
import { searchPattern } from "../../src/output/pattern.ts";
import { findSegments } from "../../src/output/search.ts";
import { Live } from "../../ui/full-screen.tsx";
import { ACTIONS } from "../../ui/model/actions.ts";
import { Dashboard } from "../../ui/model/dashboard.ts";
import { STYLE_CODES, terminalTheme } from "../../ui/theme.ts";
import { App } from "../../ui/views/app.tsx";
import { eventually } from "./signals.js";

/** Searches a log as the engine does. */
export const finderFor =
  (view) =>
  async ({ query, limit, ...scan }, signal) => {
    const reader = new LogReader(view());
    return findSegments(reader, searchPattern(query), { ...scan, signal }, limit).finally(() => reader.close());
  };

/** The real components over a rig's engine, which they call as the user. `call` records that. */
export async function mount(rig, size = { columns: 100, rows: 24 }, component = App) {
  const user = rig.user();
  const call = Object.fromEntries(Object.entries(user.call).map(([name, real]) => [name, vi.fn(real)]));
  const client = { call, cancellable: (_signal, start) => start() };
  const reach = async () => client;
  const project = new Project({ project: rig.cwd, listing: rig.listing, own: reach, ownIfNeeded: reach, at: reach });
  const follower = Object.assign(new EventEmitter(), {
    close: user.disconnect,
    async refresh() {
      // A real snapshot is dated by the machine's clock, and has come over a socket.
      const snapshot = structuredClone({ ...(await project.snapshot()), takenAt: rig.clock.now() });
      follower.link = { state: "live", project, snapshot };
      follower.emit("changed");
    },
  });
  await follower.refresh();
  const place = { hugs: false, copy: vi.fn(async () => {}), quit: vi.fn(), actions: ACTIONS };
  const dashboard = new Dashboard(follower, place, size, rig.clock);
  const element = () => createElement(component, { dashboard, theme: terminalTheme });
  const ink = render(element());
  onTestFinished(() => void [ink.unmount(), dashboard.close()]);
  const screen = () => {
    ink.rerender(element());
    return ink.lastFrame().replace(STYLE_CODES, "");
  };
  const press = (...names) => {
    for (const name of names) dashboard.press(typeof name === "string" ? { name } : name);
    return screen();
  };
  const refresh = async () => {
    const before = dashboard.snapshot;
    press("r");
    await eventually(() => dashboard.snapshot !== before);
    return screen();
  };
  return { dashboard, call, place, ink, screen, press, refresh };
}

export const mountWithInput = (rig) => mount(rig, undefined, Live);
