import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { gistOf } from "../../src/diagnostics/gist.ts";
import { findCause } from "../../src/output/cause.ts";
import { logWith } from "../support/fixtures.js";
import { ROOT } from "../support/world.js";

const FOLDER = join(ROOT, "test/fixtures/failures");
const CAUSES = JSON.parse(readFileSync(join(FOLDER, "causes.json"), "utf8"));
const ROOM = 3396;
test.each(Object.entries(CAUSES))("the gist of the errors of %s says what failed", async (name, causes) => {
  const log = logWith(readFileSync(join(FOLDER, `${name}.log`)));
  const { text } = await findCause(log.view(), ROOM, () => true);
  const gist = gistOf(text.split("\n"), 3).join("\n");
  expect(
    causes.filter((each) => gist.includes(each)),
    gist,
  ).not.toEqual([]);
});

test("with no error, the gist is the last lines that hold anything", () => {
  expect(gistOf(["one", "two", "", "three", " "], 2)).toEqual(["two", "three"]);
  expect(gistOf([], 2)).toEqual([]);
});
