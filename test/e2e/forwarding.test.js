import { expect, test } from "vitest";
import { newWorld } from "../support/new-world.js";
import { isAlive } from "../support/processes.js";
import { SAVED_ONCE, serverEvents, writeSavingServer } from "../support/saving-server.js";
import { eventually } from "../support/signals.js";

const COMMAND = "node server.js & trap 'sleep 0.2; kill $!; wait' TERM; wait";

const startMonitor = (pi) => pi.use("MonitorCreate", { command: COMMAND });
const startBashCall = (pi) => pi.use("bash", { command: COMMAND });
const stop = (pi) => pi.use("MonitorStop", { monitorId: "1" });
const restart = (pi) => pi.use("MonitorUpdate", { monitorId: "1", restart: true });
const quit = (pi) => pi.close();

async function killEngine(_, world) {
  const { session, monitors } = await world.list();
  process.kill(session.enginePid, "SIGKILL");
  await eventually(() => !isAlive(monitors[0].pid));
}

test.each([
  ["a monitor is restarted", startMonitor, restart],
  ["a monitor's Pi quits", startMonitor, quit],
  ["a monitor's engine is killed", startMonitor, killEngine],
  ["a moved bash call is stopped", startBashCall, stop],
  ["a moved bash call's Pi quits", startBashCall, quit],
])("when %s, a server whose parent passes the signal on gets one SIGTERM", async (_, start, end) => {
  const world = await newWorld();
  writeSavingServer(world);
  const pi = await world.pi({ env: { PI_MONITORS_BACKGROUND_AFTER: "1s" } });
  await start(pi);
  await eventually(async () => (await world.verb("logs", "1")).includes("server is up"));
  await end(pi, world);
  expect(serverEvents(world)).toEqual(SAVED_ONCE);
});
