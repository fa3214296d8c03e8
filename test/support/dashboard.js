import { EventEmitter } from "node:events";
import { render } from "ink-testing-library";
import { createElement } from "react";
import { onTestFinished, vi } from "vitest";
import { LogReader } from "../../src/output/log-reader.ts";
import { searchPattern } from "../../src/output/pattern.ts";
import { findSegments } from "../../src/output/search.ts";
import { Live } from "../../ui/full-screen.tsx";
import { Dashboard } from "../../ui/model/dashboard.ts";
import { STYLE_CODES, terminalTheme } from "../../ui/theme.ts";
import { App } from "../../ui/views/app.tsx";

/** Searches a log as the engine does. */
export const finderFor =
  (view) =>
  async ({ query, limit, ...scan }, signal) => {
    const reader = new LogReader(view());
    return findSegments(reader, searchPattern(query), { ...scan, signal }, limit).finally(() => reader.close());
  };

/** The real components over a rig's state. What they ask of the engine is only recorded. */
export function mount(rig, size = { columns: 100, rows: 24 }, component = App) {
  const call = Object.fromEntries(
    ["stopMonitor", "restartMonitor", "dismissMonitor", "manageLoop", "showMonitor"].map((name) => [
      name,
      vi.fn(async () => {}),
    ]),
  );
  const follower = Object.assign(new EventEmitter(), {
    close() {},
    async refresh() {
      follower.link = { state: "live", client: { call }, snapshot: rig.engine.snapshot() };
      follower.emit("changed");
    },
  });
  void follower.refresh();
  const place = { hugs: false, copy: vi.fn(async () => {}), quit: vi.fn() };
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
  return { dashboard, call, place, ink, screen, press };
}

export const mountWithInput = (rig) => mount(rig, undefined, Live);
