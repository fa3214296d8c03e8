import * as fs from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { fitsGlob, splitGlob } from "../../src/loops/glob.ts";
import { timerClock } from "../../src/time/clock.ts";
import { fenced } from "../support/fenced.js";
import { Rig } from "../support/fixtures.js";
import { scratchFolder } from "../support/scratch-folder.js";
import { eventually } from "../support/signals.js";

vi.mock("node:fs", { spy: true });

async function watching(glob, files = []) {
  const rig = await Rig.start({ clock: { ...timerClock, advance() {} } });
  for (const file of files) rig.write(file);
  await rig.loops.create({ trigger: `file:${glob}`, prompt: "x", recurring: true });
  return Object.assign(rig, { path: (name) => join(rig.cwd, name), report: () => eventually(() => rig.wake()) });
}

test("an editor's atomic save is one change of one file", async () => {
  const rig = await watching("src/**", ["src/a.ts"]);
  rig.write("src/a.ts.tmp", "new");
  fs.renameSync(rig.path("src/a.ts"), rig.path("src/a.ts~"));
  fs.renameSync(rig.path("src/a.ts.tmp"), rig.path("src/a.ts"));
  fs.rmSync(rig.path("src/a.ts~"));
  const text = await rig.report();
  expect([fenced(text), /happened once/.test(text)]).toEqual([["changed src/a.ts"], true]);
});

test("only what fits counts, in new folders too, and never in .git or node_modules", async () => {
  const rig = await watching("**/*.{ts,tsx}", ["old/gone.ts"]);
  for (const name of ["notes.md", "node_modules/x/i.ts", ".git/h.ts", "a b/c/new.tsx"]) rig.write(name);
  fs.renameSync(rig.path("old"), join(rig.folder, "elsewhere"));
  expect(
    fenced(await rig.report())[0]
      .split("\n")
      .sort(),
  ).toEqual(["2 files:", "added a b/c/new.tsx", "removed old/gone.ts"]);
});

test.each(["./out/*.js", "out/app.js", "out"])(
  "%s is watched before it exists, and after it is made anew",
  async (glob) => {
    const rig = await watching(glob);
    rig.write("out/app.js");
    expect(fenced(await rig.report())).toEqual(["added out/app.js"]);
    fs.rmSync(rig.path("out"), { recursive: true });
    rig.write("out/app.js");
    expect(fenced(await rig.report())).toEqual(["changed out/app.js"]);
    rig.write("out/app.js", "more");
    expect(fenced(await rig.report())).toEqual(["changed out/app.js"]);
  },
);

test("a branch switch of 5,000 files is one bounded wake", async () => {
  const rig = await watching(
    "src/**/*.ts",
    Array.from({ length: 25 }, (_, n) => `src/${n}/0.ts`),
  );
  for (let n = 0; n < 5000; n++) rig.write(`src/${n % 50}/${Math.floor(n / 50)}.ts`, "x");
  const text = await rig.report();
  expect([text.length < 5000, /happened once[\s\S]*5000 files:/.test(text)]).toEqual([true, true]);
});

test("at the system's limit on watches a new loop is refused, and a running one is paused with the reason", async () => {
  const rig = await watching("src/**", ["src/a.ts"]);
  const atLimit = () =>
    vi.mocked(fs.watch).mockImplementationOnce(() => {
      throw Object.assign(new Error("no watches left"), { code: "ENOSPC" });
    });
  atLimit();
  await expect(rig.loops.create({ trigger: "file:*.md", prompt: "x" })).rejects.toThrow(
    /not created.*max_user_watches/,
  );
  atLimit();
  rig.write("src/new/b.ts");
  await rig.until(() => rig.loops.find("1").saved.needsYou);
  expect(rig.snapshot().loops).toMatchObject([
    { status: "paused", pauseReason: expect.stringMatching(/limit on watches/) },
  ]);
});

test("a glob that starts behind a link is watched where the link leads", async () => {
  const rig = await watching("unrelated", ["real/keep"]);
  fs.symlinkSync("real", rig.path("link"));
  await rig.loops.create({ trigger: "file:link/*.done", prompt: "x" });
  rig.write("link/a.done");
  expect(fenced(await rig.report())).toEqual(["added real/a.done"]);
});

/** A loop in `top/the project`, whose name would be a pattern if it were read as one. */
async function watchingDeep(glob, prepare) {
  const top = join(scratchFolder(), "top");
  const cwd = join(top, "[a] (b) {c,d} *");
  fs.mkdirSync(cwd, { recursive: true });
  // Time can be skipped, so that the test does not sit out the pacing.
  let skipped = 0;
  const clock = { ...timerClock, awake: () => timerClock.awake() + skipped, advance: (ms) => (skipped += ms) };
  const rig = await Rig.start({ cwd, clock });
  Object.assign(rig, { top, path: (name) => join(cwd, name), report: () => eventually(() => rig.wake()) });
  prepare(rig);
  await rig.loops.create({ trigger: `file:${glob}`, prompt: "x", recurring: true });
  return rig;
}

async function linesOf(rig) {
  const text = await rig.report();
  rig.clock.advance(60_000);
  return fenced(text)[0].split("\n");
}

describe.each(["build/reports/*.xml", "build/reports/a.xml", "**/*.xml"])("%s", (glob) => {
  test.each([
    ["a folder above its files", (rig) => rig.path("build")],
    ["the project", (rig) => rig.cwd],
    ["a folder above the project", (rig) => rig.top],
  ])("outlasts the removal and the swap of %s", async (_, folderOf) => {
    const file = "build/reports/a.xml";
    const rig = await watchingDeep(glob, (each) => each.write(file));
    fs.rmSync(folderOf(rig), { recursive: true });
    expect(await linesOf(rig)).toEqual([`removed ${file}`]);
    rig.write(file);
    expect(await linesOf(rig)).toEqual([`added ${file}`]);
    fs.renameSync(folderOf(rig), join(rig.folder, "old"));
    rig.write(file);
    expect(await linesOf(rig)).toEqual([`changed ${file}`]);
    fs.rmSync(rig.path(file));
    expect(await linesOf(rig)).toEqual([`removed ${file}`]);
  });
});

test("a link is followed when it is pointed elsewhere, at itself, or at what does not exist yet", async () => {
  const point = (rig, target) => {
    fs.symlinkSync(target, rig.path("next"));
    fs.renameSync(rig.path("next"), rig.path("stable"));
  };
  const rig = await watchingDeep("current/out/*.js", (each) => {
    for (const file of ["v1/out/a.js", "v2/out/a.js"]) each.write(file);
    fs.symlinkSync("stable", each.path("current"));
    point(each, "v1");
  });
  point(rig, rig.path("v2"));
  expect(await linesOf(rig)).toEqual(["added v2/out/a.js"]);
  for (const file of ["v1/out/a.js", "v2/out/a.js"]) rig.write(file, "new");
  expect(await linesOf(rig)).toEqual(["changed v2/out/a.js"]);
  point(rig, "stable");
  expect(await linesOf(rig)).toEqual(["removed current/out/a.js"]);
  point(rig, "v3");
  rig.write("v3/out/b.js");
  expect(await linesOf(rig)).toEqual(["added v3/out/b.js"]);
});

describe.each([
  ["app/(shop)/**", "app/(shop)/cart/page.tsx", "app/shop/page.tsx"],
  ["app/(shop)", "app/(shop)/.env", "app/shop"],
  ["app/\\(shop\\)/*", "app/(shop)/page.tsx", "app/shop/page.tsx"],
  ["pages/[id]/*.tsx", "pages/[id]/a.tsx", "pages/i/a.tsx"],
  ["pages/[[...all]]/*.tsx", "pages/[[...all]]/a.tsx", "pages/a/a.tsx"],
  ["{a}/*", "{a}/x", "a/x"],
  ["{a,b}/*", "{a,b}/x", "a/x"],
  ["!x/*", "!x/y", "x/y"],
  ["*/!x/*", "a/!x/y", "a/z/y"],
  ["@scope/**/*.js", "@scope/a/b.js", "scope/a/b.js"],
  ["app/**/(shop)/*.tsx", "app/en/(shop)/page.tsx", "app/en/shop/page.tsx"],
  ["app/{(shop),(blog)}/*", "app/(blog)/page.tsx", "app/(news)/page.tsx"],
  ["pages/[id].tsx", "pages/[id].tsx", "pages/i.tsx"],
  ["pages/**/[id].tsx", "pages/a/[id].tsx", "pages/a/d.tsx"],
  ["{src/a,lib}/*.ts", "src/a/x.ts", "src/x.ts"],
  ["v[12]/!(b).ts", "v1/a.ts", "v1/b.ts"],
  ["**/*.ts", "a/b/c.ts", "a/.b/c.ts"],
])("%s means %s and not %s", (glob, meant, other) => {
  test.each(["changed", "added"])("when it is %s", async (change) => {
    const rig = await watchingDeep(glob, (each) => change === "changed" && each.write(meant));
    for (const file of [other, meant]) rig.write(file, "new");
    expect(await linesOf(rig)).toEqual([`${change} ${meant}`]);
  });
});

test("a stray file that is called like a wildcard hides nothing", async () => {
  const rig = await watching("*.log", ["*.log"]);
  rig.write("a.log");
  expect(await linesOf(rig)).toEqual(["added a.log"]);
});

test("any path, taken as a glob, fits itself", async () => {
  const name = fc.string({ unit: fc.constantFrom(..."ab()[]{}!@+|,?^$ "), minLength: 1, maxLength: 6 });
  const folder = scratchFolder();
  await fc.assert(
    fc.property(fc.array(name, { minLength: 1, maxLength: 4 }), (names) => {
      expect(fitsGlob(splitGlob(`**/${names.join("/")}`), folder, ["top", ...names], "file")).toBe(true);
    }),
  );
});
