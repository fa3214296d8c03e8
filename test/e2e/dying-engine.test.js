import { once } from "node:events";
import { rmSync } from "node:fs";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { engineSocket } from "../../src/protocol/boot.ts";
import { newWorld } from "../support/new-world.js";
import { isAlive } from "../support/processes.js";
import { eventually } from "../support/signals.js";

test("a verb that connects to an engine as it dies is answered by the next engine", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  await world.verb("run", "sleep 300");
  const { enginePid } = (await world.list()).session;
  // While Pi is suspended, it cannot start the next engine before the verb has connected.
  pi.child.kill("SIGSTOP");
  onTestFinished(() => pi.child.kill("SIGCONT"));
  process.kill(enginePid, "SIGKILL");
  await eventually(() => !isAlive(enginePid));
  const path = engineSocket(world.find("tmp/pi-monitors-*")[0]);
  rmSync(path);
  // The socket of a killed process does the same for an instant: it accepts a connection, and then closes it.
  const dying = createServer((socket) => {
    dying.close();
    socket.destroy();
    pi.child.kill("SIGCONT");
  });
  await once(dying.listen(path), "listening");
  expect((await world.list()).monitors.map(({ id }) => id)).toEqual(["1"]);
});
