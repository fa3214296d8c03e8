import { Box } from "ink";
import { render } from "ink-testing-library";
import { createElement } from "react";
import { expect } from "vitest";
import { ColumnsContext } from "../../ui/hooks/use-columns.ts";
import { STYLE_CODES } from "../../ui/theme.ts";

/** One component by itself, with its colours, in a dashboard of at most 100 columns. */
export function drawStyled(component, props, columns = 100) {
  const box = createElement(Box, { flexDirection: "column", width: columns }, createElement(component, props));
  const ink = render(createElement(ColumnsContext, { value: columns }, box));
  const frame = ink.lastFrame();
  ink.unmount();
  return frame;
}

export const draw = (component, props, columns) => drawStyled(component, props, columns).replace(STYLE_CODES, "");

/** Matches lines that fit these patterns, one each. */
export const linesLike = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

export const NOW = 1_800_000_000_000;

export const monitorView = (fields) => ({
  id: "7",
  name: "build",
  kind: "command",
  command: "make all",
  phase: { status: "running", step: "live" },
  startedAt: NOW - 5000,
  restarts: 0,
  log: { path: "/logs/7.log", start: 0, end: 0 },
  activity: [0, 0],
  cost: { wakes: 0, tokens: 0 },
  ...fields,
});
