import { join } from "node:path";
import { expect, test } from "vitest";
import { newWorld } from "../support/new-world.js";
import { ROOT } from "../support/world.js";

test("with no terminal, the demo prints its whole story", async () => {
  const { code, stdout } = await (await newWorld()).run([process.execPath, join(ROOT, "demo/start.js")]);
  expect(stdout).toMatch(
    /model is a script[\s\S]*BUG cart\.py[\s\S]*Successfully replaced[\s\S]*completed, exit code 0[\s\S]*Loop #1 created[\s\S]*\n +healthy/,
  );
  expect(code).toBe(0);
});
