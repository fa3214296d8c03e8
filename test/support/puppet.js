import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { scratchFolder } from "./scratch-folder.js";

/** A monitor of a real command that prints what the test tells it to. Each print resolves once the engine has it. */
export async function puppet(rig, options) {
  const folder = scratchFolder();
  execFileSync("mkfifo", ["stdout", "stderr"], { cwd: folder });
  const monitor = await rig.run(`cd '${folder}'; cat stderr >&2 & cat stdout`, options);
  const loggedLength = () => readFileSync(monitor.log.path, "utf8").replaceAll("\r", "").length;
  let printedLength = 0;
  async function printerOf(stream) {
    const pipe = await open(join(folder, stream), "r+");
    onTestFinished(() => pipe.close());
    return async (text) => {
      printedLength += text.length;
      await pipe.writeFile(text);
      await rig.until(
        () => monitor.log.view().end > 0 && loggedLength() >= printedLength,
        () => `${JSON.stringify(text)} in the log`,
      );
    };
  }
  return { monitor, print: await printerOf("stdout"), printError: await printerOf("stderr") };
}
