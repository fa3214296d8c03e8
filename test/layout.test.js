import { globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "./support/world.js";

/** A folder imports only from the rows below its own. */
const ROWS = [
  ["extension"],
  ["ui"],
  ["src/cli"],
  ["src/client", "src/engine"],
  ["src/protocol"],
  ["src/agent", "src/registry", "src/settings"],
  ["src/monitors", "src/loops"],
  ["src/wakes"],
  ["src/output", "src/process"],
  ["src/state", "src/diagnostics"],
  ["src/text", "src/time"],
  ["src/system"],
  ["loader"],
];

/** Imports of types count too. */
const imports = new Map(
  globSync("{extension,ui,src,loader}/**/*.{ts,tsx,js}", { cwd: ROOT }).map((file) => {
    const paths = readFileSync(join(ROOT, file), "utf8").matchAll(
      /^[^*\n]*(?:from |import\()"(\.[^"]+\.(?:tsx?|js))"/gm,
    );
    return [file, [...paths].map(([, path]) => join(dirname(file), path))];
  }),
);
const folderOf = (file) => ROWS.flat().find((folder) => file.startsWith(`${folder}/`));
const rowOf = (file) => ROWS.findIndex((row) => row.includes(folderOf(file)));

test("every folder imports only from those below it", () => {
  const pairs = [...imports].flatMap(([file, targets]) => targets.map((target) => [file, target]));
  expect(pairs.length).toBeGreaterThan(500);
  expect([...imports.keys()].filter((file) => rowOf(file) < 0)).toEqual([]);
  expect(pairs.filter(([file, target]) => folderOf(file) !== folderOf(target) && rowOf(target) <= rowOf(file))).toEqual(
    [],
  );
});

test("no files import each other in a circle", () => {
  const circles = [];
  const cleared = new Set();
  const visit = (file, path) => {
    if (path.includes(file)) circles.push([...path.slice(path.indexOf(file)), file].join(" > "));
    if (path.includes(file) || cleared.has(file)) return;
    for (const target of imports.get(file) ?? []) visit(target, [...path, file]);
    cleared.add(file);
  };
  for (const file of imports.keys()) visit(file, []);
  expect(circles).toEqual([]);
});
