import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { timerClock } from "../../src/time/clock.ts";
import { fenced, Rig } from "../support/fixtures.js";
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
  await rig.until(() => rig.warnings.length > 0);
  expect(rig.engine.snapshot().loops).toMatchObject([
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
