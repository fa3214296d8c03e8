import { spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { buildSync } from "esbuild";
import { onTestFinished } from "vitest";
import { scratchFolder } from "./scratch-folder.js";
import { ROOT } from "./world.js";

/**
 * Starts processes that run `script`, which defines `act(text)` and may import from the source. Once all are ready it
 * resolves with a function that has them all act at the same moment, and gives their answers.
 */
export async function contenders(count, script) {
  const contents = `
    import { createInterface } from "node:readline";
    ${script}
    console.log("null");
    for await (const line of createInterface(process.stdin)) console.log(JSON.stringify(await act(line)));`;
  const outfile = join(scratchFolder(), "contender.mjs");
  buildSync({ stdin: { contents, resolveDir: ROOT }, bundle: true, platform: "node", format: "esm", outfile });
  const children = Array.from({ length: count }, () =>
    spawn(process.execPath, [outfile], { stdio: ["pipe", "pipe", "inherit"] }),
  );
  for (const child of children) onTestFinished(() => void child.kill());
  const outputs = children.map(({ stdout }) => createInterface(stdout)[Symbol.asyncIterator]());
  const answers = () => Promise.all(outputs.map(async (lines) => JSON.parse((await lines.next()).value)));
  await answers();
  return (text) => {
    for (const { stdin } of children) stdin.write(`${text}\n`);
    return answers();
  };
}
