import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { macos } from "../../src/process/macos/macos.ts";
import { system } from "../../src/process/system.ts";
import { scratchFolder } from "./scratch-folder.js";

/** Puts a shell script in the place of a program, until the end of the test. */
export function replaceProgram(name, script) {
  const folder = scratchFolder();
  writeFileSync(join(folder, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  vi.stubEnv("PATH", `${folder}:${process.env.PATH}`);
  onTestFinished(() => vi.unstubAllEnvs());
}

/** Has this process use what it uses on macOS, until the end of the test. There, `ps` gives 0 for every session. */
export function actAsMacos() {
  const own = { ...system };
  Object.assign(system, macos);
  onTestFinished(() => void Object.assign(system, own));
  const ps = execFileSync("/bin/sh", ["-c", "command -v ps"], { encoding: "utf8" }).trim();
  replaceProgram("ps", `'${ps}' "$@" | awk '{ $4 = 0; print }'`);
}
