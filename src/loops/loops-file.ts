import { copyFileSync, mkdirSync, readFileSync, renameSync } from "node:fs";
import { dirname } from "node:path";
import { writeFileSync } from "atomically";
import { hasCode, messageOf, quote } from "../system/errors.ts";
import type { SavedLoops } from "./saved-loop.ts";

const FORMAT_VERSION = 1;
const EMPTY: SavedLoops = { nextId: 1, loops: [] };

/** Reads a session's loops. Throws, and leaves the file alone, if it must not be written over. */
export async function readLoops(path: string, warn: (message: string) => void): Promise<SavedLoops> {
  let text: string;
  try {
    text = new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR")) return EMPTY;
    throw new Error(`The loops file cannot be read, so loops are off: ${messageOf(error)}. Fix that, and restart Pi.`);
  }
  // The schemas take longer to load than all the rest of the engine.
  const { decodeLoops } = await import("./decode-file.ts");
  let version: unknown;
  let saved: ReturnType<typeof decodeLoops> | undefined;
  try {
    const content = JSON.parse(text);
    version = content?.version;
    if (version === undefined || version === FORMAT_VERSION) saved = decodeLoops(content, version === undefined);
  } catch (error) {
    const aside = `${path}.damaged-${Date.now()}`;
    renameSync(path, aside);
    warn(`The loops file is damaged (${messageOf(error)}). It is kept as ${aside}, and this session has no loops.`);
    return EMPTY;
  }
  if (!saved) {
    throw new Error(
      `${path} has format version ${quote(version)}, from a newer pi-monitors, so loops are off. Upgrade to use them.`,
    );
  }
  if (version === undefined) copyFileSync(path, `${path}.pi-loop-monitor`);
  if (saved.orphanIds?.length) {
    warn(
      `Loop #${saved.orphanIds.join(", #")} waited for a monitor that is gone, and was not taken over from pi-loop-monitor.`,
    );
  }
  return saved;
}

export function writeLoops(path: string, { nextId, loops }: SavedLoops): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const text = `${JSON.stringify({ version: FORMAT_VERSION, nextId, loops }, undefined, 1)}\n`;
  writeFileSync(path, text, { mode: 0o600, timeout: 0 });
}
