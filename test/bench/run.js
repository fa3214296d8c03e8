// npm run bench [-- NAME…] [-- --megabytes 2560]
import { execFileSync } from "node:child_process";
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { CLI } from "../support/world.js";
import { adoption } from "./adoption.js";
import { bash } from "./bash.js";
import { engine } from "./engine.js";
import { failed } from "./failed.js";
import { pattern } from "./pattern.js";
import { following, projects, screens } from "./screens.js";
import { terminal } from "./terminal.js";
import { neighbours, shapes } from "./throughput.js";
import { memory, versus } from "./versus.js";

const BENCHMARKS = {
  versus,
  adoption,
  bash,
  failed,
  pattern,
  memory,
  shapes,
  neighbours,
  engine,
  terminal,
  screens,
  projects,
  following,
};
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { megabytes: { type: "string", default: "256" } },
});
const unknown = positionals.find((name) => !(name in BENCHMARKS));
if (unknown) throw new Error(`There is no benchmark "${unknown}". There are: ${Object.keys(BENCHMARKS).join(", ")}.`);

const show = (figure) =>
  figure?.toLocaleString("en", { maximumFractionDigits: Math.abs(figure) < 2 ? 2 : Math.abs(figure) < 20 ? 1 : 0 }) ??
  "";

execFileSync(CLI[0], [CLI[1], "--version"]);
console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.versions.node}`);
for (const name of positionals.length > 0 ? positionals : Object.keys(BENCHMARKS)) {
  const table = await BENCHMARKS[name]({ megabytes: Number(values.megabytes) });
  const columns = Object.keys(Object.values(table)[0]);
  const rows = Object.entries(table).map(([label, row]) => [
    label.replace("|", "\\|"),
    ...columns.map((column) => show(row[column])),
  ]);
  console.log(
    `\n${[[name, ...columns], ["---", ...columns.map(() => "--:")], ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n")}`,
  );
}
