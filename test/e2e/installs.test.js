import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, createReadStream, existsSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { newWorld } from "../support/new-world.js";
import { PI, ROOT } from "../support/world.js";

const sh = (cwd, program, ...args) => execFileSync(program, args, { cwd, encoding: "utf8", stdio: "pipe" }).trim();
const scratch = realpathSync(mkdtempSync(join(tmpdir(), "pm-installs-")));
const [source, served] = [join(scratch, "source"), join(scratch, "served")];
/** Git's plain protocol needs nothing but files. */
const gitServer = createServer(({ url }, response) => {
  const path = join(served, new URL(url, "http://localhost").pathname);
  if (existsSync(path)) createReadStream(path).pipe(response);
  else response.writeHead(404).end();
});
let packed;

/** A scratch home has no npm settings or cache, so the real ones are lent to it. */
const npmEnv = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) =>
      /proxy|ca_?certs?|ssl_cert|^npm_config_(registry|cafile)/i.test(name),
    ),
  ),
  npm_config_userconfig: sh(ROOT, "npm", "config", "get", "userconfig"),
  npm_config_cache: sh(ROOT, "npm", "config", "get", "cache"),
  npm_config_prefer_offline: "true",
  npm_config_audit: "false",
  no_proxy: "127.0.0.1",
  PI_OFFLINE: undefined,
};

beforeAll(async () => {
  for (const name of sh(ROOT, "git", "ls-files", "--cached", "--others", "--exclude-standard").split("\n")) {
    if (existsSync(join(ROOT, name))) cpSync(join(ROOT, name), join(source, name));
  }
  sh(source, "git", "init");
  sh(source, "git", "add", ".");
  sh(
    source,
    "git",
    "-c",
    "user.name=test",
    "-c",
    "user.email=test@example.invalid",
    "commit",
    "--no-gpg-sign",
    "-m",
    "test",
  );
  sh(scratch, "git", "clone", "--bare", source, join(served, "team/pi-monitors.git"));
  sh(join(served, "team/pi-monitors.git"), "git", "update-server-info");
  [packed] = Object.values(JSON.parse(sh(source, "npm", "pack", "--json", "--pack-destination", scratch)));
  await once(gitServer.listen(0, "127.0.0.1"), "listening");
});

afterAll(() => {
  gitServer.close();
  rmSync(scratch, { recursive: true, force: true });
});

const tarball = () => join(scratch, packed.filename);

/** Each returns the commands that install, given the folder for global packages. */
const viaNpm = (spec) => (prefix) => [
  ["npm", "install", "--global", "--prefix", prefix, "--allow-git=all", spec()],
  [...PI, "install", join(prefix, "lib/node_modules/pi-monitors")],
];
const viaPi = (spec) => () => [[...PI, "install", spec()]];

test("the tarball holds only what runs", () => {
  const tops = new Set(packed.files.map(({ path }) => path.split("/")[0]));
  expect([...tops].sort()).toEqual([
    "CHANGELOG.md",
    "LICENSE",
    "README.md",
    "bin",
    "extension",
    "loader",
    "package.json",
    "src",
    "ui",
  ]);
});

test.each([
  ["npm install -g of the tarball", viaNpm(tarball)],
  ["npm install -g of a git URL", viaNpm(() => `git+file://${source}`)],
  ["pi install of the tarball", viaPi(() => `npm:pi-monitors@file:${tarball()}`)],
  ["pi install of a git URL", viaPi(() => `http://127.0.0.1:${gitServer.address().port}/team/pi-monitors.git`)],
  ["pi install of a checkout", viaPi(() => source)],
])("%s ends with a wake, and a viewer that sees it", { timeout: 400_000 }, async (route, commands) => {
  const world = await newWorld();
  const prefix = join(world.home, ".local");
  for (const command of commands(prefix)) {
    const { code, stderr } = await world.run(command, { env: npmEnv });
    expect(code, stderr).toBe(0);
  }
  const pi = await world.pi({ packages: [], env: { ...npmEnv, PI_OFFLINE: "1" } });
  await pi.use("monitor", { command: "echo it works; sleep 300", description: "installed" });
  await world.model.wake(/\nit works\n/);
  if (!existsSync(join(prefix, "bin/pi-monitors"))) await pi.command("/monitors link");
  await world.terminal([join(prefix, "bin/pi-monitors")]).shows(/#1 installed[\s\S]*it works/);
  // Only a checkout is left to install its own dependencies.
  expect(pi.stderr).toMatch(route.endsWith("checkout") ? /^pi-monitors: installing its dependencies.*\n$/ : /^$/);
});
