// Takes the README's picture again: node test/bench/screenshot.js
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pictureOf } from "../support/picture.js";
import { CLI, ROOT } from "../support/world.js";
import { inWorld } from "./measure.js";

await inWorld(async (world) => {
  const terminal = world.terminal([...CLI, "demo"], { columns: 116, rows: 21 });
  await terminal.shows(/ 6\d% module/);
  writeFileSync(join(ROOT, "docs/dashboard.svg"), pictureOf(terminal));
});
