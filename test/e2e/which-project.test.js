import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newWorld } from "../support/new-world.js";
import { lacks } from "../support/processes.js";
import { CLI } from "../support/world.js";

const GIT = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com"];
/** Runs the command that follows it in a folder that has been deleted. */
const IN_DELETED_FOLDER = ["sh", "-c", 'mkdir gone && cd gone && rmdir ../gone && exec "$@"', "sh"];

const cliIn = (world, cwd, ...args) => world.run([...CLI, ...args], { cwd });
const refusal = (words) => ({ code: 1, stdout: "", stderr: expect.stringMatching(words) });

function makeFolder(...names) {
  mkdirSync(join(...names), { recursive: true });
  return join(...names);
}

/** Makes the world's project a repository, and returns a worktree inside it. */
async function addWorktree(world) {
  await world.run([...GIT, "init"]);
  await world.run([...GIT, "commit", "--allow-empty", "-m", "one"]);
  await world.run([...GIT, "worktree", "add", ".worktrees/c"]);
  return join(world.cwd, ".worktrees/c");
}

async function statusesByProject(world) {
  const { sessions } = JSON.parse(await world.verb("list", "--all", "--json"));
  return Object.fromEntries(
    sessions.map(({ session, monitors }) => [session.cwd, monitors.map(({ status }) => status)]),
  );
}

test.skipIf(lacks("git"))(
  "no verb reaches a session from a nested worktree, an unrelated folder or above",
  async () => {
    const world = await newWorld();
    const worktree = await addWorktree(world);
    await world.pi();
    await world.verb("run", "--terminal", "--description", "api", "echo listening; sleep 300");
    const verbs = [
      [],
      ["list"],
      ["logs", "api"],
      ["wait", "api", "--match", "listening"],
      ["run", "true"],
      ["stop", "--all"],
      ["restart", "1"],
      ["mute", "1"],
      ["input", "1", "x"],
      ["attach", "1"],
      ["emit", "x"],
      ["loop", "fire", "1"],
    ];
    for (const folder of [worktree, makeFolder(world.root, "unrelated"), world.root]) {
      const results = await Promise.all(verbs.map((args) => cliIn(world, folder, ...args)));
      for (const result of results)
        expect(result).toEqual(refusal(`No Pi session is open.* in ${folder}[,.].*--session`));
    }
    expect(await statusesByProject(world)).toEqual({ [world.cwd]: ["running"] });
  },
);

test.skipIf(lacks("git"))("a checkout and its nested worktree keep and stop their own monitors", async () => {
  const world = await newWorld();
  const worktree = await addWorktree(world);
  await cliIn(world, worktree, "run", "--keep", "sleep 301");
  expect(await world.cli("stop", "--all")).toEqual(refusal(/Other repositories and worktrees/));
  await world.verb("run", "--keep", "sleep 302");
  await cliIn(world, worktree, "stop", "--all");
  expect(await statusesByProject(world)).toEqual({ [world.cwd]: ["running"], [worktree]: ["stopped"] });
});

test.skipIf(lacks("git"))(
  "a hook reaches the Pi below its checkout's root, and not from another worktree",
  async () => {
    const world = await newWorld();
    const worktree = await addWorktree(world);
    await world.pi({ cwd: makeFolder(world.cwd, "web") });
    const hook = world.write(".git/hooks/post-commit", `#!/bin/sh\n${CLI.join(" ")} emit git:commit\n`);
    await world.run(["chmod", "+x", hook]);
    const commitIn = async (cwd) => (await world.run([...GIT, "commit", "--allow-empty", "-m", "two"], { cwd })).stderr;
    expect(await commitIn(world.cwd)).toMatch(/0 loops fired/);
    expect(await commitIn(worktree)).toMatch(/No Pi session is open/);
  },
);

test("a link counts as the folder that it leads to", async () => {
  const world = await newWorld();
  await world.verb("run", "--keep", "sleep 300");
  symlinkSync(makeFolder(world.cwd, "src"), join(world.root, "into"));
  symlinkSync(makeFolder(world.root, "unrelated"), join(world.cwd, "out"));
  const listIn = (cwd) => world.run([...CLI, "list"], { cwd, env: { PWD: cwd } });
  expect((await listIn(join(world.root, "into"))).stdout).toMatch(/sleep 300/);
  expect(await listIn(join(world.cwd, "out"))).toEqual(refusal(/unrelated/));
});

test("the home folder is a project only for a verb that is run in it", async () => {
  const world = await newWorld();
  const shop = makeFolder(world.home, "code/shop");
  await cliIn(world, world.home, "run", "--keep", "sleep 301");
  await cliIn(world, shop, "run", "--keep", "sleep 302");
  await cliIn(world, world.home, "stop", "--all");
  expect(await statusesByProject(world)).toEqual({ [world.home]: ["stopped"], [shop]: ["running"] });
});

test("a verb in the home folder does not reach down into a project", async () => {
  const world = await newWorld();
  const shop = makeFolder(world.home, "shop");
  await world.pi({ cwd: shop });
  expect(await cliIn(world, world.home, "list")).toEqual(refusal(/From the home folder/));
  await cliIn(world, world.home, "run", "--keep", "sleep 300");
  expect(await statusesByProject(world)).toEqual({ [world.home]: ["running"], [shop]: [] });
});

test("a $PI_SESSION_ID that is not open leaves the choice to the folder", async () => {
  const world = await newWorld();
  const openId = await (await world.pi()).sessionId();
  const env = { PI_SESSION_ID: openId.slice(0, -1) };
  expect((await world.run([...CLI, "list"], { env })).code).toBe(0);
  expect(await world.run([...CLI, "list"], { env, cwd: makeFolder(world.root, "unrelated") })).toEqual(
    refusal(/PI_SESSION_ID.*is not open\. No Pi session/),
  );
});

test("in a deleted folder, only what needs no folder works", async () => {
  const world = await newWorld();
  const id = await (await world.pi()).sessionId();
  await world.verb("run", "--description", "api", "sleep 300");
  const cli = (...args) => world.run([...IN_DELETED_FOLDER, ...CLI, ...args]);
  for (const args of [["stop", "--all"], ["trust"], ["run", "--keep", "true"], ["run", "--session", id, "true"]]) {
    expect(await cli(...args)).toEqual(refusal(/The current folder has been deleted/));
  }
  expect((await cli("list", "--all")).stdout).toMatch(/api/);
  expect((await cli("list", "--session", id)).stdout).toMatch(/api/);
  await world.terminal([...IN_DELETED_FOLDER, ...CLI]).shows(/All projects[\s\S]*api/);
});

test.skipIf(lacks("git"))("in a worktree with no session, the dashboard opens on all projects", async () => {
  const world = await newWorld();
  const worktree = await addWorktree(world);
  await world.verb("run", "--keep", "--description", "api", "sleep 300");
  const viewer = world.terminal(CLI, { cwd: worktree });
  await viewer.shows(/running +#1 +api/);
  expect(viewer.screen).toMatch(/All projects/);
});
