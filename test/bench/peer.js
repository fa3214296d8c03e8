// The two subjects of a comparison, behind the same calls.
import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ROOT } from "../support/world.js";

const PEER = "@aliou/pi-processes";
const PEER_VERSION = "0.12.0";

export const OURS = {
  path: ROOT,
  run: (pi, command) => pi.use("MonitorCreate", { command, onDone: "Report" }),
  watch: (pi, command) => pi.use("monitor", { command }),
  match: (pi, command) => pi.use("MonitorCreate", { command, match: "EVENT" }),
};

export function installPeer() {
  const folder = join(tmpdir(), `pm-peer-${process.getuid()}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  execFileSync(
    "npm",
    ["install", "--prefix", folder, "--legacy-peer-deps", "--ignore-scripts", `${PEER}@${PEER_VERSION}`],
    { stdio: "pipe" },
  );
  const start = (pi, command, notify) =>
    pi.use("process", { action: "start", name: `job-${pi.events.length}`, command, notify });
  const watch = (pi, command) => start(pi, command, { logMatches: [{ pattern: "EVENT", repeat: true }] });
  return { path: join(folder, "node_modules", PEER), run: start, watch, match: watch };
}
