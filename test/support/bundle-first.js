import { execFileSync } from "node:child_process";
import { CLI } from "./world.js";

/** Builds the bundle once, so that the first tests do not all build it at the same time. */
export function setup() {
  execFileSync(CLI[0], [CLI[1], "--version"]);
}
