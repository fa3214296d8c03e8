import { expect, test } from "vitest";
import { HelpPage } from "../../ui/components/help-page.tsx";
import { Pager } from "../../ui/components/pager.tsx";
import { Preview } from "../../ui/components/preview.tsx";
import { WakesPage } from "../../ui/components/wakes-page.tsx";
import { draw, linesLike } from "../support/draw.js";

const BLANK = /^│ +│$/;
const PANEL = { title: "#7 build", facts: "running 5s", position: "1 of 9", height: 3 };
const PAGER = {
  lines: ["one", "  界面"],
  height: 3,
  isFollowing: true,
  isRunning: true,
  bytes: { from: 10, to: 20, total: 20 },
  path: "/logs/7.log",
};

test("the preview has a caption, and remarks above the output", () => {
  const panel = { ...PANEL, kind: "preview", remarks: [{ text: "It is down.", tone: "warning" }], lines: ["bye"] };
  expect(draw(Preview, { panel }).split("\n")).toEqual(
    linesLike(/^├─ #7 build running 5s ─+ 1 of 9 ─┤$/, /^│ It is down\. +│$/, /^│ bye +│$/, BLANK),
  );
});

test("a loop's fields lose their labels where it is narrow", () => {
  const panel = { ...PANEL, kind: "fields", fields: [{ label: "Prompt", text: "look", tone: "plain" }] };
  expect(draw(Preview, { panel })).toMatch(/│ Prompt +look/);
  expect(draw(Preview, { panel }, 20)).toMatch(/│look/);
});

test("the pager shows its lines over its status, with the path where there is room", () => {
  expect(draw(Pager, { pager: PAGER }).split("\n")).toEqual(
    linesLike(/^│ one +│$/, /^│ {3}界面 +│$/, BLANK, /● LIVE +bytes 10–20 of 20 .*\/logs\/7\.log │$/),
  );
  expect(draw(Pager, { pager: PAGER }, 40)).toMatch(/LIVE +bytes 10–20 +│$/);
});

test("the pager's status tells of scrolling, a search and a filter", () => {
  const pager = { ...PAGER, isFollowing: false, isSearching: true, filter: "error" };
  expect(draw(Pager, { pager })).toMatch(/HISTORY +searching… +&error/);
});

test("a long notice in the pager does not push the status away", () => {
  const pager = { ...PAGER, lines: [], notice: { text: "gone ".repeat(99), tone: "error" } };
  expect(draw(Pager, { pager }, 40).split("\n")).toEqual(linesLike(/gone/, /gone/, /gone/, /LIVE/));
});

test("the help page sets keys side by side, and says when there is more", () => {
  const guides = [
    { keys: "↑ k", does: "up" },
    { keys: "s s", does: "stop" },
  ];
  const rows = [
    { kind: "keys", guides, columns: 2 },
    { kind: "text", text: "See also" },
  ];
  expect(draw(HelpPage, { page: { rows, hasMore: true, height: 4 } }).split("\n")).toEqual(
    linesLike(/↑ k +up +s s +stop/, /See also/, /↓ more/, BLANK),
  );
});

test("the wakes page has a line for each row, and with no height takes no more", () => {
  const rows = [
    { kind: "session", heading: { project: "shop", session: "", path: "~/shop", summary: [] } },
    { kind: "text", text: "Pending", tone: "bold" },
    { kind: "pending", age: "5s", source: "Monitor #7", why: "muted" },
    { kind: "delivered", time: "12:00:00", title: "long ".repeat(40), cost: "100 tokens" },
  ];
  expect(draw(WakesPage, { page: { rows, hasMore: false } }).split("\n")).toEqual(
    linesLike(/shop/, /Pending/, /5s +Monitor #7 +muted/, /12:00:00 +long .*… +100 tokens/),
  );
});
