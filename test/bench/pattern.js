// A flood that is searched for a pattern, which only its last line fits.
import { spawn } from "node:child_process";
import { closeSync } from "node:fs";
import { ReadStream } from "node:tty";
import pty from "node-pty";
import { inWorld, repeat, STAMP, stampToWake, timed } from "./measure.js";
import { installPeer, OURS } from "./peer.js";
import { printer } from "./samples.js";

const FLOOD_MB = 256;
const TRIES = 3;

async function toLastLine(world, subject) {
  const command = `${STAMP}; ${printer(world, "server log", FLOOD_MB)}; echo; echo EVENT; sleep 100`;
  const pi = await world.pi({ packages: [subject.path] });
  await pi.use("bash", { command: "true" });
  return stampToWake(world, () => subject.match(pi, command), /EVENT/);
}

/** The same bytes through a pseudo-terminal whose reader throws them away. */
function throughBareTerminal(world) {
  const command = `stty -opost <&1; ${printer(world, "server log", FLOOD_MB)}`;
  const { master, slave } = pty.native.open(200, 50);
  const reader = new ReadStream(master, { onread: { buffer: Buffer.alloc(65_536), callback: () => true } });
  return timed(() => {
    spawn("bash", ["-c", command], { cwd: world.cwd, stdio: ["ignore", slave, "inherit"] });
    closeSync(slave);
    // On Linux a terminal ends with an error, once no one has it open.
    return new Promise((resolve) => reader.on("error", resolve).on("end", resolve).resume());
  });
}

export async function pattern() {
  const pairs = await repeat(TRIES, async () => ({
    ours: await inWorld((world) => toLastLine(world, OURS)),
    bare: await inWorld(throughBareTerminal),
  }));
  const ours = Math.min(...pairs.map((pair) => pair.ours));
  const bare = Math.min(...pairs.map((pair) => pair.bare));
  const peer = await inWorld((world) => toLastLine(world, installPeer()));
  const row = (ms) => ({ ms, "as a multiple of ours": ms / ours });
  return {
    "256 MB with a pattern, to its last line": row(ours),
    "  the peer": row(peer),
    "  a bare pseudo-terminal": row(bare),
  };
}
