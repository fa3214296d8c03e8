import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newWorld } from "../support/new-world.js";
import { lacks } from "../support/processes.js";
import { CLI, ROOT } from "../support/world.js";

const HASTY =
  'process.stdout.write("a line of forty bytes, give or take one\\n".repeat(1500) + "last"); process.exit(1)';

test.skipIf(process.platform !== "linux" || lacks("cc"))(
  "where sockets hold 8 KB, a Node program that exits at once loses none of its 60 KB",
  async () => {
    const world = await newWorld();
    const library = join(world.root, "small-sockets.so");
    execFileSync("cc", ["-shared", "-fPIC", "-o", library, join(ROOT, "test/fixtures/small-sockets.c")]);
    const env = { LD_PRELOAD: library };
    await world.run([...CLI, "run", "--keep", "--", process.execPath, "-e", HASTY], { env });
    expect((await world.run([...CLI, "wait", "1"], { env })).code).toBe(1);
    const lines = (await world.verb("logs", "1")).split("\n");
    expect([lines.length, lines.at(-1)]).toEqual([1501, "last"]);
  },
);
