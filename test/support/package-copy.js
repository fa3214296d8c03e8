import { cpSync, readdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { ROOT } from "./world.js";

export const MODULES = realpathSync(join(ROOT, "node_modules"));
const HELPER = join(ROOT, "test/support/helper-extension.ts");

/** A copy of the package, which a test is free to damage. */
export function copyPackage(world, { hasModules = true } = {}) {
  const root = join(world.root, "above/package");
  for (const name of ["package.json", "bin", "loader", "src", "ui", "extension"]) {
    cpSync(join(ROOT, name), join(root, name), { recursive: true });
  }
  if (hasModules) symlinkSync(MODULES, join(root, "node_modules"));
  const dist = join(root, "dist");
  return {
    root,
    dist,
    packages: [root, HELPER],
    bundles: () => readdirSync(dist).map((name) => join(dist, name)),
    cli: (args, options) => world.run([process.execPath, join(root, "bin/pi-monitors.js"), ...args], options),
  };
}

export function edit(path, before, after) {
  const text = readFileSync(path, "utf8");
  expect(text).toContain(before);
  writeFileSync(path, text.replace(before, after));
}
