import { Text } from "ink";
import { render } from "ink-testing-library";
import { createElement } from "react";
import { expect, onTestFinished, test, vi } from "vitest";
import { Boundary } from "../../ui/components/boundary.tsx";
import { Footer } from "../../ui/components/footer.tsx";
import { Edge, Sides } from "../../ui/components/frame.tsx";
import { Title } from "../../ui/components/title.tsx";
import { draw, monitorView, NOW } from "../support/draw.js";

test.each([
  [{ at: "top" }, "╭──────────────────╮"],
  [{ at: "middle", left: "界面", right: "1/2" }, "├─ 界面 ───── 1/2 ─┤"],
  [{ at: "bottom", left: "left" }, "╰─ left ───────────╯"],
])("an edge holds its captions: %o", (props, line) => {
  expect(draw(Edge, props, 20)).toBe(line);
});

test("where both captions do not fit, the left one is cut", () => {
  expect(draw(Edge, { at: "top", left: "a very long caption", right: "1/2" }, 20)).toMatch(/^╭─ a very.*… 1\/2 ─╮$/);
});

test("the sides keep their height, and have padding only where there is room", () => {
  const children = createElement(Text, null, "hi");
  expect(draw(Sides, { height: 2, children }, 8)).toBe("│hi    │\n│      │");
  expect(draw(Sides, { children }, 60)).toBe(`│ ${"hi".padEnd(57)}│`);
});

test("a prompt keeps its end in sight, and spells out controls", () => {
  const prompt = (text) => draw(Footer, { footer: { kind: "prompt", label: "Run: ", text } }, 30);
  expect(prompt("a\nb")).toMatch(/^╰─ Run: a\\nb█ ─+╯$/);
  expect(prompt(`${"界".repeat(40)}end`)).toMatch(/^╰─ …界+end█ ─+╯$/);
});

test("the footer shows hints or a message", () => {
  const hints = [
    { keys: "s s", does: "stop" },
    { keys: "q", does: "close" },
  ];
  expect(draw(Footer, { footer: { kind: "hints", hints } })).toMatch(/^╰─ s s stop +q close ─+╯$/);
  const message = { text: "no room", tone: "error" };
  expect(draw(Footer, { footer: { kind: "message", message } })).toMatch(/^╰─ no room ─+╯$/);
});

test("the title names the project, marks the open tab, and sums up", () => {
  const tabs = [
    { label: "Overview", isOpen: false },
    { label: "Wakes 2", isOpen: true },
  ];
  const summary = [
    { text: "1 failed", tone: "error" },
    { text: "2 running", tone: "success" },
  ];
  expect(draw(Title, { title: { kind: "tabs", name: "shop", tabs, summary } })).toMatch(
    /^╭─ shop +Overview +\[Wakes 2\] ─+ 1 failed · 2 running ─╮$/,
  );
  expect(draw(Title, { title: { kind: "plain", text: "keys" } })).toMatch(/^╭─ keys ─+╮$/);
});

test("a monitor's title gives up its state before its name", () => {
  const title = { kind: "monitor", monitor: monitorView({ progress: { current: 3, total: 4 } }), now: NOW };
  expect(draw(Title, { title })).toMatch(/● #7 build ─+ .*3.*4.* · running/);
  expect(draw(Title, { title }, 20)).toMatch(/^╭─ ● #7 build ─+╮$/);
});

test("the boundary shows a fault as a message, and tries again only with a new subject", () => {
  const logged = vi.spyOn(console, "error").mockReturnValue();
  const Child = ({ isBroken }) => {
    if (isBroken) throw new Error("bad row");
    return createElement(Text, null, "fine");
  };
  const element = (subject, isBroken) => createElement(Boundary, { subject }, createElement(Child, { isBroken }));
  const ink = render(element(1, true));
  onTestFinished(() => {
    ink.unmount();
    logged.mockRestore();
  });
  expect(ink.lastFrame()).toMatch(/could not be drawn: bad row/);
  ink.rerender(element(1, false));
  expect(ink.lastFrame()).toMatch(/could not be drawn/);
  ink.rerender(element(2, false));
  expect(ink.lastFrame()).toBe("fine");
});
