import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

/** A folder that lasts until the end of the test that asks for it. */
export function scratchFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "pm-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
