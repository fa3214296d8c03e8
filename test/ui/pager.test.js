import * as fc from "fast-check";
import stringWidth from "string-width";
import { expect, test, vi } from "vitest";
import { LogReader } from "../../src/output/log-reader.ts";
import { Pager } from "../../ui/model/pager.ts";
import { widthOf, wrap } from "../../ui/text.ts";
import { STYLE_CODES } from "../../ui/theme.ts";
import { finderFor } from "../support/dashboard.js";
import { logWith } from "../support/fixtures.js";
import { eventually } from "../support/signals.js";

const numbered = (count, from = 1) => Array.from({ length: count }, (_, n) => `row ${from + n}\n`).join("");

function pagerOn(content, width = 20, height = 3) {
  const log = logWith(content);
  const said = [];
  const show = () => {
    pager.layOut({ log: log.view(), phase: { status: "running" } }, width, height);
    return pager.rows.map(({ text }) => text.replace(STYLE_CODES, ""));
  };
  const pager = new Pager({ find: finderFor(() => log.view()), changed: show, say: (text) => said.push(text) });
  const after = async (step) => {
    await step();
    show();
    await eventually(() => !pager.matches?.isLoading);
    return show();
  };
  show();
  return { log, pager, show, after, said };
}

test("wrapping loses nothing, and no row is too wide", async () => {
  const line = fc
    .array(fc.constantFrom("a", " ", "界", "👩‍👩‍👧", "e\u0301", "é", "─", "\x1b[31m", "\x1b[0m"), { maxLength: 60 })
    .map((parts) => parts.join(""));
  await fc.assert(
    fc.property(line, fc.integer({ min: 2, max: 20 }), (text, width) => {
      const rows = wrap(text, width);
      expect(rows.join("").replace(STYLE_CODES, "")).toBe(text.replace(STYLE_CODES, ""));
      expect(Math.max(...rows.map((row) => stringWidth(row)))).toBeLessThanOrEqual(width);
      expect(widthOf(text)).toBe(stringWidth(text));
    }),
  );
});

test("it follows, keeps blank lines and an unfinished one, and stands still once scrolled", async () => {
  const { log, pager, show, after } = pagerOn("a\n  b\n\nc");
  expect(show()).toEqual(["  b", "", "c"]);
  expect(await after(() => pager.scroll(-9))).toEqual(["a", "  b", ""]);
  log.append(Buffer.from("d\ne\n"));
  expect([show(), await after(() => pager.scroll(9)), pager.isFollowing]).toEqual([
    ["a", "  b", ""],
    ["", "cd", "e"],
    false,
  ]);
});

test("paging through long and short lines, either way, shows every character once", async () => {
  const text = `${numbered(30)}${"界x".repeat(9000)}\n${numbered(30)}`;
  const { pager, after } = pagerOn(text, 100, 1);
  const walk = async (by) => {
    const rows = [pager.rows[0]];
    for (
      await after(() => pager.scroll(by));
      JSON.stringify(pager.rows[0]) !== JSON.stringify(rows.at(-1));
      await after(() => pager.scroll(by))
    )
      rows.push(pager.rows[0]);
    return rows.map((row) => row.text);
  };
  const [upwards, downwards] = [await walk(-1), await walk(1)];
  expect([downwards.join(""), upwards.reverse()]).toEqual([text.replaceAll("\n", ""), downwards]);
});

test.each([
  ["many lines", numbered(600_000)],
  ["one line", "x".repeat(8e6)],
])("both ends and a page of a large log of %s take few bytes to read", async (_, content) => {
  const { pager, after } = pagerOn(content, 200, 50);
  const read = vi.spyOn(LogReader.prototype, "read");
  for (const step of [() => pager.toStart(), () => pager.scroll(50), () => pager.toEnd(), () => pager.scroll(-50)])
    await after(step);
  const bytes = read.mock.results.reduce((sum, { value }) => sum + value.length, 0);
  read.mockRestore();
  expect(bytes).toBeLessThan(2e6);
});

test("a long progress bar shows its last state", () => {
  expect(pagerOn(`start\n${"\r42% of the way".repeat(5000)}\rdone\nend\n`).show()).toEqual(["start", "done", "end"]);
});

test("a search goes on in both directions and round the end, and finds its place in a long line", async () => {
  const { pager, after, said } = pagerOn(
    `${numbered(9)}needle 1\n${numbered(9000)}${"x".repeat(50_000)}NEEDLE 2${"x".repeat(50_000)}\n${numbered(9)}`,
  );
  const top = async (step) => (await after(step))[0];
  expect([
    await top(() => pager.searchFor("needle")),
    await top(() => pager.findNext(false)),
    await top(() => pager.findNext(true)),
  ]).toEqual(["needle 1", expect.stringMatching(/NE/), "needle 1"]);
  expect(pager.rows[0].text).toContain("\x1b[7mneedle\x1b[27m 1");
  await pager.searchFor("Needle");
  expect(said).toEqual(["The search went on from the beginning.", "No match for Needle"]);
});

test("showing only matching lines follows, pages through all of them, and catches up with a flood", async () => {
  const { log, pager, after } = pagerOn(numbered(60_000));
  expect(await after(() => pager.showOnly("7$"))).toEqual(["row 59977", "row 59987", "row 59997"]);
  expect(await after(() => log.append(Buffer.from(numbered(30_000, 60_001))))).toEqual([
    "row 89977",
    "row 89987",
    "row 89997",
  ]);
  expect(await after(() => pager.toStart())).toEqual(["row 7", "row 17", "row 27"]);
  for (let n = 0; n < 49; n++) await after(() => pager.scroll(100));
  expect(await after(() => pager.scroll(100))).toEqual(["row 50007", "row 50017", "row 50027"]);
  for (let n = 0; n < 9; n++) await after(() => pager.scroll(-100));
  expect(await after(() => pager.scroll(-100))).toEqual(["row 40007", "row 40017", "row 40027"]);
  expect(await after(() => pager.showOnly(""))).toEqual(["row 40007", "row 40008", "row 40009"]);
});

test.each([true, false])("a view of the log's start outlasts a cut by the cap (filtered: %s)", async (isFiltered) => {
  const { log, pager, show, after } = pagerOn(numbered(1000));
  await after(() => pager.toStart());
  await after(() => pager.showOnly(isFiltered ? "7$" : ""));
  log.keepNewest(numbered(100, 901).length);
  const first = isFiltered ? "row 907" : "row 901";
  expect([(await after(show))[0], pager.error]).toEqual([first, undefined]);
});

test("without wrapping, a search scrolls sideways to its match, either way", async () => {
  const { pager, after } = pagerOn(`left${".".repeat(300)}right\n`);
  pager.toggleWrap();
  expect((await after(() => pager.searchFor("right")))[0]).toContain("right");
  expect((await after(() => pager.searchFor("left")))[0]).toContain("left");
});

test("without wrapping a line takes one row and scrolls sideways; colours come without tricks", async () => {
  const { pager, after } = pagerOn("\x1b[8;38;5;8m0123456789abcdefghijklmnop\x1b[0m\n");
  expect(await after(() => pager.toggleWrap())).toEqual(["0123456789abcdefghi›"]);
  expect(await after(() => pager.scrollSideways(1))).toEqual(["abcdefghijklmnop"]);
  await after(() => Object.assign(pager, { hasColors: true }));
  expect(pager.rows[0].text).toMatch(/^\x1b\[38;5;8mabc/);
});
