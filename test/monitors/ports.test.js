import { networkInterfaces } from "node:os";
import { expect, test } from "vitest";
import { mount } from "../support/dashboard.js";
import { Rig } from "../support/fixtures.js";
import { listen, portsIn, serve } from "../support/ports.js";

const hasIpv6 = Object.values(networkInterfaces()).some((all) => all.some(({ address }) => address === "::1"));

const printedPorts = (rig, monitor, count = 1) =>
  rig.until(() => {
    const ports = portsIn(monitor.lastLines(10).join("\n"));
    return ports.length === count && ports;
  });
const listedPorts = async (rig) => (await rig.call.listMonitors()).map(({ view }) => view.ports);

test("a monitor has the ports of all its descendants and no others, from the first look until its end", async () => {
  const rig = await Rig.start();
  await listen();
  const servers = await rig.run(`${serve()} & ( (${serve()}; true); true) & wait`);
  await rig.run("sleep 300");
  const ports = await printedPorts(rig, servers, 2);
  expect(servers.view().ports).toEqual([]);
  expect(await listedPorts(rig)).toEqual([ports, []]);
  await rig.call.stopMonitor(servers.id);
  expect(await listedPorts(rig)).toEqual([[], []]);
});

test.skipIf(!hasIpv6)("a port on IPv6 counts too", async () => {
  const rig = await Rig.start();
  const ports = await printedPorts(rig, await rig.run(serve(0, "::1")));
  expect(await listedPorts(rig)).toEqual([ports]);
});

test("the dashboard's row and preview, and the list, name the port", async () => {
  const rig = await Rig.start();
  const [port] = await printedPorts(rig, await rig.run(serve(), { description: "web" }));
  const screen = (await mount(rig)).screen();
  expect(screen).toMatch(new RegExp(`#1 web .*:${port}`));
  expect(screen).toContain(`· port ${port}`);
  expect(await rig.list()).toMatch(new RegExp(`running.*port ${port}`));
});

test("the note of an adoption names the port", async () => {
  const rig = await Rig.start({ hasSession: false });
  rig.shell = { path: "/bin/bash", args: ["-c"], env: { PATH: process.env.PATH } };
  const [port] = await printedPorts(rig, await rig.run(serve(), { keep: true, startedBy: "user" }));
  const session = await rig.otherSession();
  expect(session.notes).toEqual([expect.stringContaining(`running on port ${port}`)]);
});
