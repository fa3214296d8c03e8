// The processes of one world, which are known by the home folder that only they have.
import { readdirSync, readFileSync } from "node:fs";

function read(pid, name) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch (error) {
    if (["ENOENT", "ESRCH", "EACCES"].includes(error.code)) return "";
    throw error;
  }
}

export function processesOf(world) {
  const pids = readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  return pids
    .filter((pid) => read(pid, "environ").split("\0").includes(`HOME=${world.home}`))
    .map((pid) => {
      const stat = read(pid, "stat");
      const session = Number(stat.slice(stat.lastIndexOf(")") + 2).split(" ")[3]);
      const command = read(pid, "cmdline").replaceAll("\0", " ");
      return { pid: Number(pid), session, command, isEngine: command.includes("engine.mjs") };
    });
}

export const enginesOf = (world) => processesOf(world).filter(({ isEngine }) => isEngine);

/** The process may have ended by itself since it was listed. */
export function signal(pid, name) {
  try {
    process.kill(pid, name);
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}
