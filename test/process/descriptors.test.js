import { readdirSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { Client } from "../../src/client/client.ts";
import { newWorld } from "../support/new-world.js";
import { runToEnd } from "../support/processes.js";
import { scratchFolder } from "../support/scratch-folder.js";
import { ROOT } from "../support/world.js";

const REFUSAL = /Too few file descriptors.*Stop a monitor.*ulimit -n/;
/** Each must leave room for two monitors, which takes about 50. */
const LIMITS = (process.env.FILE_LIMITS ?? "128").split(" ");
const KINDS = [{}, { match: "^never$" }, { terminal: true }];

/** Node raises its soft limit to the hard one, and a bare `ulimit -n` sets both. */
const limited = (limit, command) => ["sh", "-c", `ulimit -n ${limit}; exec "$@"`, "sh", ...command];

test.each(LIMITS.flatMap((limit) => KINDS.map((options) => [limit, options])))(
  "with %s descriptors, one monitor too many with %j is refused, and all else goes on",
  async (limit, options) => {
    const world = await newWorld();
    const command = world.piCommand();
    world.piCommand = () => limited(limit, command);
    const pi = await world.pi();
    const request = { command: "echo up; sleep 300", ...options };
    await pi.use("MonitorCreate", request);

    const [folder] = readdirSync(world.tmp).filter((name) => name.startsWith("pi-monitors-"));
    const client = await Client.connect(join(world.tmp, folder));
    const burst = await Promise.allSettled(Array.from({ length: 60 }, () => client.call.startMonitor(request)));
    const refusals = burst.filter(({ status }) => status === "rejected");
    expect(refusals.length).toBeGreaterThan(0);
    for (const { reason } of refusals) expect(reason.message).toMatch(REFUSAL);
    let count = 1 + burst.length - refusals.length;
    let result = await pi.call("MonitorCreate", request);
    for (; !result.isError; count++) result = await pi.call("MonitorCreate", request);
    expect(result.text).toMatch(REFUSAL);
    // A run that is replaced leaves its descriptors to the next.
    await client.call.restartMonitor("1");

    expect((await world.list()).monitors.map(({ status }) => status)).toEqual(Array(count).fill("running"));
    expect(await pi.use("MonitorOutput", { monitorId: "1" })).toContain("up");
    await pi.use("LoopCreate", { trigger: "5h", prompt: "Look" });
    expect(readdirSync(join(world.home, ".pi"), { recursive: true }).join()).toMatch(/loops.*\.json/);
    for (const id of ["1", "2"]) await client.call.stopMonitor(id);
    expect((await pi.call("MonitorCreate", request)).details.monitorId).toBe(String(count + 1));
    expect((await world.list()).monitors.at(-1).status).toBe("running");
    client.close();
  },
);

test("with any few descriptors left, a pipe opens or fails, a launch fails with the cause, and nothing leaks", async () => {
  const folder = scratchFolder();
  const script = `
    import { closeSync, openSync } from "node:fs";
    import { setImmediate as nextTurn } from "node:timers/promises";
    import { openPipe } from "./src/process/channels.ts";
    import { Launcher } from "./src/process/command.ts";
    const takeAll = () => {
      const taken = [];
      try { for (;;) taken.push(openSync("/dev/null")); } catch { return taken; }
    };
    const tryPipe = () => openPipe(${JSON.stringify(folder)}, () => {}).then(
      (pipe) => { pipe.handedOver(); pipe.reader.destroy(); return true; },
      () => false,
    );
    await tryPipe();
    const results = [];
    for (let free = 0; free < 5; free++) {
      const taken = takeAll();
      taken.splice(0, free).forEach((each) => closeSync(each));
      const opened = await tryPipe();
      const { failure } = await (await new Launcher(${JSON.stringify(folder)}).start({})).ended;
      await nextTurn();
      taken.push(...takeAll());
      taken.forEach((each) => closeSync(each));
      results.push({ opened, failure, available: taken.length });
    }
    console.log(JSON.stringify(results));`;
  const bundle = join(folder, "script.mjs");
  await build({
    stdin: { contents: script, resolveDir: ROOT },
    outfile: bundle,
    bundle: true,
    platform: "node",
    format: "esm",
    external: ["node-pty"],
  });
  const [program, ...args] = limited(64, [process.execPath, bundle]);
  const results = JSON.parse((await runToEnd(program, args)).stdout);
  expect(results.map(({ opened }) => opened)).toEqual([false, false, false, true, true]);
  for (const { failure } of results) expect(failure).toMatch(REFUSAL);
  expect(new Set(results.map(({ available }) => available)).size).toBe(1);
});
