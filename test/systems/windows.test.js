import { expect, test } from "vitest";
import { newWorld } from "../support/new-world.js";
import { CLI, ROOT } from "../support/world.js";

const AS_WINDOWS = 'Object.defineProperty(process, "platform", { value: "win32" });';
const MESSAGE = /Windows is not supported outside WSL/;

test("on Windows, Pi says once why there are no monitors, and offers no tools", async () => {
  const world = await newWorld();
  // Pi itself would not start here if it believed it. So the system is Windows only while the extension loads.
  const pi = await world.pi({
    packages: [],
    extension: `import piMonitors from "${ROOT}/extension/index.ts";
      export default async function (pi) {
        const real = Object.getOwnPropertyDescriptor(process, "platform");
        ${AS_WINDOWS}
        await piMonitors(pi);
        Object.defineProperty(process, "platform", real);
      }`,
  });
  await pi.notification(MESSAGE);
  expect((await pi.call("MonitorList", {})).text).toMatch(/not found/);
  expect(world.find("tmp/pi-monitors-*")).toEqual([]);
});

test("on Windows, the command says why it does nothing", async () => {
  const world = await newWorld();
  const [node, bin] = CLI;
  const { code, stderr } = await world.run([node, "--import", `data:text/javascript,${AS_WINDOWS}`, bin, "list"]);
  expect([code, stderr]).toEqual([1, expect.stringMatching(MESSAGE)]);
});
