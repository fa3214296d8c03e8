import { existsSync, readFileSync } from "node:fs";

/** Whether a loops file is worth starting an engine for. One that cannot be read is: the engine reports why. */
export function mayHaveLoops(path: string): boolean {
  try {
    return existsSync(path) && JSON.parse(readFileSync(path, "utf8")).loops.length > 0;
  } catch {
    return true;
  }
}
