import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { engineSocket } from "../../src/protocol/boot.ts";
import { newWorld } from "../support/new-world.js";
import { CLI } from "../support/world.js";

const folderIn = (world, name) => dirname(world.write(join(world.root, name, "README")));

test("from an unrelated folder the viewer shows every Pi as it opens, is named and quits, and starts no engine", async () => {
  const world = await newWorld();
  const engines = () => world.find(engineSocket("tmp/pi-monitors-*"));
  const shop = await world.pi({ cwd: folderIn(world, "shop") });
  await shop.request("set_session_name", { name: "checkout" });
  const viewer = world.terminal(CLI, { cwd: folderIn(world, "elsewhere") });
  await viewer.shows(/All projects[\s\S]*shop · checkout .*idle/);

  const blog = await world.piInTerminal({ cwd: folderIn(world, "blog") });
  await viewer.shows(/blog .*idle/);
  await blog.enter("/name drafts");
  await shop.request("set_session_name", { name: "payments" });
  await viewer.shows(/blog · drafts[\s\S]*shop · payments/);
  expect(engines()).toEqual([]);

  await shop.use("MonitorCreate", { command: "sleep 300", description: "shop build" });
  await viewer.shows(/shop · payments.*\n.*running +#1 +shop build/);
  expect(engines()).toHaveLength(1);
  await shop.close();
  await viewer.hides(/shop/);
  expect(viewer.screen).toMatch(/blog · drafts/);
});

test("in the overlay, a shows all projects, keys reach another project's monitor, and a leads back", async () => {
  const world = await newWorld();
  const shop = await world.pi({ cwd: folderIn(world, "shop") });
  await shop.use("MonitorCreate", { command: "sleep 300", description: "shop build" });
  const terminal = await world.piInTerminal();
  await world.verb("run", "--description", "own job", "sleep 300");
  await terminal.enter("/monitors");
  await terminal.shows(/╭─ cwd [\s\S]*▸● running +#1 +own job/);
  expect(terminal.screen).not.toMatch(/shop build/);
  terminal.press("a");
  await terminal.shows(/All projects[\s\S]*▸● running +#1 +own job[\s\S]*shop build/);
  terminal.press("j", "s");
  await terminal.shows(/Press s again to stop monitor #1 \(shop build\)/);
  terminal.press("s");
  await terminal.shows(/running +#1 +own job[\s\S]*stopped +#1 +shop build/);
  terminal.press("k", "a");
  await terminal.shows(/╭─ cwd [\s\S]*▸● running +#1 +own job/);
  expect(terminal.screen).not.toMatch(/shop build/);
});
