import { join } from "node:path";
import { expect, test } from "vitest";
import { newWorld } from "../support/new-world.js";
import { ROOT } from "../support/world.js";

test("with no terminal, the demo prints its whole story", async () => {
  const { code, stdout } = await (await newWorld()).run([process.execPath, join(ROOT, "demo/start.js")]);
  expect(stdout).toMatch(/model is a script[\s\S]*localhost:(\d+)[\s\S]*moved to the background.*listens on port \1/);
  expect(stdout).toMatch(/Wake:[\s\S]*exit code 1[\s\S]*TypeError[\s\S]*cart\.js:2[\s\S]*Successfully replaced/);
  expect(stdout).toMatch(/completed, exit code 0[\s\S]*Loop #1 created[\s\S]*healthy/);
  expect(code).toBe(0);
});
