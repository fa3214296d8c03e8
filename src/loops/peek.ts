// A look into a loops file that needs no engine, and none of the schemas that are slow to load.
import { existsSync } from "node:fs";
import { jsonIn } from "../system/files.ts";

/** Whether a loops file is worth starting an engine for. One that cannot be read is: the engine reports why. */
export function mayHaveLoops(path: string): boolean {
  return existsSync(path) && peekAtLoops(path)?.length !== 0;
}

export function peekAtLoops(path: string): { id: string; prompt: string }[] | undefined {
  const loops = (jsonIn(path) as { loops?: unknown } | undefined)?.loops;
  return Array.isArray(loops) ? loops : undefined;
}
