import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { macos } from "../../src/process/macos/macos.ts";
import { ps } from "../../src/process/macos/ps.ts";
import { system } from "../../src/process/system.ts";
import { scratchFolder } from "./scratch-folder.js";

const REAL_PS = ps.path;

/** Puts a shell script in the place of a program, until the end of the test. */
export function replaceProgram(name, script) {
  const folder = scratchFolder();
  writeFileSync(join(folder, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  vi.stubEnv("PATH", `${folder}:${process.env.PATH}`);
  // On a Mac, `ps` is not looked for on the PATH.
  if (name === "ps") ps.path = join(folder, name);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    ps.path = REAL_PS;
  });
}

/** Makes `ps` fail for pi-monitors alone, as often as `times` says, until the end of the test. */
export function breakPs(times = 1_000_000) {
  const folder = scratchFolder();
  const script = `#!/bin/sh
echo >>'${folder}/calls'
[ $(wc -l <'${folder}/calls') -gt ${times} ] && exec '${ps.path}' "$@"
echo 'Operation not permitted' >&2
exit 1
`;
  writeFileSync(join(folder, "ps"), script, { mode: 0o755 });
  ps.path = join(folder, "ps");
  onTestFinished(() => {
    ps.path = REAL_PS;
  });
}

/** Has this process use what it uses on macOS, until the end of the test. There, `ps` gives 0 for every session. */
export function actAsMacos() {
  const own = { ...system };
  Object.assign(system, macos);
  onTestFinished(() => void Object.assign(system, own));
  const path = execFileSync("/bin/sh", ["-c", "command -v ps"], { encoding: "utf8" }).trim();
  replaceProgram("ps", `'${path}' "$@" | awk '{ $4 = 0; print }'`);
}
