// Takes the README's picture again: node test/bench/screenshot.js
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pictureOf } from "../support/picture.js";
import { CLI, ROOT } from "../support/world.js";
import { inWorld } from "./measure.js";

await inWorld(async (world) => {
  const terminal = world.terminal([...CLI, "demo"], { columns: 130, rows: 28 });
  await terminal.shows(/ 4\d% module/);
  terminal.press("g");
  await terminal.shows(/▸.* dev server/);
  writeFileSync(join(ROOT, "docs/dashboard.svg"), pictureOf(terminal));
});
