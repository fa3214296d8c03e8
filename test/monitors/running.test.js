import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { Rig } from "../support/fixtures.js";
import { isAlive } from "../support/processes.js";
import { eventually } from "../support/signals.js";
import { gate } from "../support/world.js";

const pidsOf = (monitor) =>
  monitor
    .lastLines(9)
    .filter((line) => /^\d+$/.test(line))
    .map(Number);

test.each([
  ["exit 0", { status: "completed", exit: { code: 0 } }],
  ["exit 3", { status: "error", exit: { code: 3 } }],
  ["kill -9 $$", { status: "error", exit: { signal: "SIGKILL" } }],
  ["if then", { status: "error" }],
])("%s ends as it should", async (command, phase) => {
  expect((await (await Rig.start()).runToEnd(command)).phase).toMatchObject(phase);
});

test("a shell that cannot start is an error that says why", async () => {
  const rig = await Rig.start();
  rig.shell.path = "/no/such/shell";
  await rig.runToEnd("true");
  expect(rig.wake()).toMatch(/error, it could not start in .*ENOENT/);
});

test("a command has the shell's prefix, its folder, no input, and is hidden from pgrep", async () => {
  const rig = await Rig.start();
  rig.shell.prefix = "greeting=hello";
  rig.write("sub dir/file");
  const monitor = await rig.runToEnd(
    `echo $greeting; ls; cat; ps -o args= -p $$ | grep -c 'greeting'; env | grep -c PI_MONITORS`,
    { cwd: " sub dir" },
  );
  expect(monitor.lastLines(9)).toEqual(["hello", "file", "0", "0"]);
});

test.each([
  [{}, "pipe pipe"],
  [{ match: "x" }, "tty pipe"],
  [{ onSignal: "x" }, "tty pipe"],
  [{ watch: true }, "tty pipe"],
  [{ terminal: true }, "tty tty"],
])("with %j stdout and stderr are %s", async (options, kinds) => {
  const monitor = await (await Rig.start()).runToEnd(
    "for fd in 1 2; do [ -t $fd ] && k+=' tty' || k+=' pipe'; done; echo $k",
    options,
  );
  expect(monitor.lastLines(1)).toEqual([kinds]);
});

test("on a pseudo-terminal the log has the original bytes to the very last, and no pager or prompt opens", async () => {
  const rig = await Rig.start({ env: { PAGER: "less" } });
  const monitors = await Promise.all(
    Array.from({ length: 8 }, () =>
      rig.runToEnd("seq 30000; echo $PAGER; (: </dev/tty) 2>/dev/null || printf none", { match: "^$" }),
    ),
  );
  const expected = `${Array.from({ length: 30_000 }, (_, n) => n + 1).join("\n")}\ncat\nnone`;
  for (const { log } of monitors) expect(readFileSync(log.path, "utf8") === expected).toBe(true);
});

test.runIf(process.platform === "linux")("a command inherits no other monitor's terminal", async () => {
  const rig = await Rig.start();
  await rig.run("sleep 300", { watch: true });
  const monitor = await rig.runToEnd("ls -l /dev/fd/ | grep -c -e ptmx -e /pts/ >&2", { match: "^$" });
  expect(monitor.lastLines(1)).toEqual(["0"]);
});

test("what a command leaves in the background is stopped, and the wake says so", async () => {
  const rig = await Rig.start();
  const monitor = await rig.runToEnd("sleep 300 & echo $!; sleep 300 >/dev/null 2>&1 & echo $!", { onDone: "Report" });
  expect(pidsOf(monitor).map(isAlive)).toEqual([false, false]);
  expect(rig.wake()).toMatch(/left 2 background processes running, now stopped/);
});

test.runIf(process.platform === "linux")("a job in a group of its own is stopped too", async () => {
  const monitor = await (await Rig.start()).runToEnd("set -m; sleep 300 >/dev/null 2>&1 & echo $!");
  expect(await eventually(() => pidsOf(monitor).length === 1 && !isAlive(pidsOf(monitor)[0]))).toBe(true);
});

test("a filter that outlives the shell still passes on the last output", async () => {
  const monitor = await (await Rig.start()).runToEnd("exec > >(cat); seq 20000");
  expect(monitor.lastLines(1)).toEqual(["20000"]);
});

test("a daemon that has detached itself is left alone, and does not hold up the end", async () => {
  const rig = await Rig.start();
  const daemon = `const child = require("child_process").spawn("sleep", ["60"], { detached: true, stdio: "inherit" }); child.unref(); console.log(child.pid)`;
  const [pid] = pidsOf(await rig.runToEnd(`${process.execPath} -e '${daemon}'`));
  onTestFinished(() => process.kill(pid));
  await rig.close();
  expect(isAlive(pid)).toBe(true);
});

test("stopping reaches descendants in other groups, lets them clean up, and kills what will not go", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run(
    `set -m; (trap '' TERM; sleep 300) & echo $!; trap 'echo cleaned; exit' TERM; sleep 0.2; echo ready; wait`,
  );
  await rig.printed(monitor, "ready");
  await rig.call.stopMonitor("#1");
  expect(monitor.phase).toMatchObject({ status: "stopped", by: "agent" });
  expect([monitor.lastLines(9).includes("cleaned"), pidsOf(monitor).map(isAlive)]).toEqual([true, [false]]);
  expect(rig.wake()).toBeUndefined();
});

test("a command whose creating call is aborted is stopped", async () => {
  const rig = await Rig.start();
  const starting = rig.start({ command: "sleep 300", onDone: "x" }, 1);
  rig.engine.once("changed", () => rig.call.cancel(1));
  expect([(await starting).monitor.phase.status, rig.wake()]).toEqual(["stopped", undefined]);
});

test("a call that is aborted before its command starts leaves nothing", async () => {
  const rig = await Rig.start();
  const starting = rig.start({ command: "sleep 300" }, 1);
  await rig.call.cancel(1);
  await expect(starting).rejects.toThrow(/aborted/);
  expect([rig.monitors.all, rig.lease.lastIds.monitor]).toEqual([[], 0]);
});

test("a restart keeps the id and the log, and drops the old run's wake", async () => {
  const rig = await Rig.start();
  const monitor = await rig.runToEnd(`echo run; [ -e ran ] || { touch ran; exit 1; }; ${gate("never")}`, {
    onDone: "x",
  });
  await Promise.all([rig.call.restartMonitor("1"), rig.call.restartMonitor("1")]);
  await rig.printed(monitor, "run");
  expect(monitor.tail(5, 100).lines).toEqual(["run", "──── restarted ────", "run"]);
  expect([monitor.view().restarts, monitor.phase.status, rig.wake()]).toEqual([1, "running", undefined]);
});

test("a twin is pointed out", async () => {
  const rig = await Rig.start();
  await rig.run("sleep 300");
  expect((await rig.start({ command: "sleep 300", description: "again" })).twinId).toBe("1");
});

test.each([
  [{ command: " " }, /command is missing/],
  [{ command: "serve & # later" }, /ends in "&"/],
  [{ command: "serve & # it's up\n# done\n" }, /ends in "&"/],
  [{ command: "serve & disown" }, /ends in "&"/],
  [{ command: "a\0b" }, /NUL/],
  [{ command: "true", cwd: "/etc/passwd" }, /cwd "\/etc\/passwd" is not a folder/],
  [{ command: "true", timeout: "300" }, /"300s" for seconds, or "300ms"/],
  [{ command: "true", onDone: "é".repeat(40_000) }, /onDone is 80000 bytes long, and the limit is 64 KB/],
])("%j is refused, and uses no id", async (request, reason) => {
  const rig = await Rig.start();
  await expect(rig.start(request)).rejects.toThrow(reason);
  expect(rig.lease.lastIds.monitor).toBe(0);
});

test.each(["echo a\\&", "echo 'a &'", "true & wait", "echo 'a & # b'", "true # a &"])(
  "%s does not end in &",
  async (command) => {
    expect((await (await Rig.start()).runToEnd(command)).phase.status).toBe("completed");
  },
);

test("a terminal monitor takes lines, Ctrl+C and end-of-file, and refuses what would not arrive whole", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run(
    `trap 'echo interrupted' INT; read -p 'Name? ' name </dev/tty; echo "Hi $name"; sh -c 'echo napping; exec sleep 300'; wc -c`,
    { terminal: true },
  );
  await rig.printed(monitor, "Name?");
  expect(() => monitor.type({ text: "x".repeat(5000) })).toThrow(/5000 bytes long/);
  await monitor.type({ text: "Zoë\n" });
  await rig.printed(monitor, "Hi Zoë\nnapping");
  await monitor.type({ text: "\x03" });
  await rig.printed(monitor, "interrupted");
  await monitor.type({ text: "x".repeat(1000), end: true });
  await monitor.ended;
  expect(monitor.lastLines(1)[0].trim()).toBe("1001");
});
