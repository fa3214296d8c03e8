import { expect, test } from "vitest";
import { moveCall } from "../support/bash-calls.js";
import { newWorld } from "../support/new-world.js";

test.each([
  ["keeps it to itself", '"begun"', false],
  ["prints it", '"begun on", s.address().port', true],
])("a moved call that takes any free port and %s is restarted as a server or not", async (_, printed, isServer) => {
  const world = await newWorld();
  const pi = await world.pi();
  const script = `const s = net.createServer().listen(0, "127.0.0.1", () => console.log(${printed}))`;
  const { id } = await moveCall(pi, { command: `'${process.execPath}' -e '${script}'` });
  const text = await pi.use("MonitorUpdate", { monitorId: id, restart: true });
  expect(text.includes("ready on port")).toBe(isServer);
});
