import { spawn } from "node:child_process";
import { appendFileSync, globSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { reapGroups } from "../../src/process/groups.ts";
import { send } from "../../src/process/send.ts";
import { holderOf } from "../../src/registry/lock.ts";
import { isHere } from "../../src/registry/presence.ts";
import { ScriptedModel } from "./model.js";
import { isAlive, runToEnd } from "./processes.js";
import { RpcPi } from "./rpc-pi.js";
import { eventually } from "./signals.js";
import { Terminal } from "./terminal.js";

export const ROOT = resolve(import.meta.dirname, "../..");
export const PI = process.env.TEST_PI ? [process.env.TEST_PI] : [process.execPath, join(ROOT, "node_modules/.bin/pi")];
export const CLI = [process.execPath, join(ROOT, "bin/pi-monitors.js")];
/** Commands for what RPC mode has no request for. */
const HELPER = join(import.meta.dirname, "helper-extension.ts");

/** As Pi starts, pi-monitors may install its dependencies, for which it allows itself 120 s. */
const START_LIMIT_MS = 150_000;

/** A home, a project and a model of its own, for real Pi processes to run in. */
export class World {
  model = new ScriptedModel();
  #open = [];

  static async create() {
    const world = new World();
    world.root = realpathSync(mkdtempSync(join(tmpdir(), "pm-")));
    for (const name of ["home", "cwd", "tmp"]) {
      world[name] = join(world.root, name);
      mkdirSync(world[name]);
    }
    world.env = { PATH: process.env.PATH, HOME: world.home, TMPDIR: world.tmp, LANG: "C.UTF-8", PI_OFFLINE: "1" };
    const local = {
      api: "openai-completions",
      apiKey: "-",
      baseUrl: await world.model.listen(),
      models: [{ id: "planned", contextWindow: 5e6 }],
    };
    world.write(join(world.home, ".pi/agent/models.json"), JSON.stringify({ providers: { local } }));
    return world;
  }

  write(name, content = "") {
    const path = resolve(this.cwd, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    return path;
  }

  append(name, content) {
    appendFileSync(resolve(this.cwd, name), content);
  }

  settings(settings) {
    this.write(join(this.home, ".pi/agent/settings.json"), JSON.stringify(settings));
  }

  piCommand({ packages = [ROOT, HELPER], extension, args = [] } = {}) {
    const all = extension ? [...packages, this.write(join(this.root, "extra.ts"), extension)] : packages;
    return [
      ...PI,
      "--provider",
      "local",
      "--model",
      "planned",
      "--no-mcp",
      ...all.flatMap((path) => ["-e", path]),
      ...args,
    ];
  }

  async pi({ env, cwd = this.cwd, onDialog, wrapper = [], ...options } = {}) {
    const [program, ...args] = [...wrapper, ...this.piCommand(options)];
    const pi = new RpcPi(spawn(program, [...args, "--mode", "rpc"], { cwd, env: { ...this.env, ...env } }), this.model);
    if (onDialog) pi.onDialog = onDialog;
    this.#open.push(pi);
    await pi.request("get_state", {}, START_LIMIT_MS);
    return pi;
  }

  terminal(command, { env, ...options } = {}) {
    const terminal = new Terminal(command, { cwd: this.cwd, env: { ...this.env, ...env }, ...options });
    this.#open.push(terminal);
    return terminal;
  }

  /** Interactive Pi, once it is ready for a prompt. */
  async piInTerminal(options = {}) {
    const terminal = this.terminal(this.piCommand(options), options);
    await terminal.shows(/\[Extensions\][\s\S]*planned|planned[\s\S]*\[Extensions\]/);
    return terminal;
  }

  run([program, ...args], { env, ...options } = {}) {
    return runToEnd(program, args, { cwd: this.cwd, env: { ...this.env, ...env }, ...options });
  }

  cli(...args) {
    return this.run([...CLI, ...args]);
  }

  /** The output of a verb that must succeed. */
  async verb(...args) {
    const { code, stdout, stderr } = await this.cli(...args);
    if (code !== 0) throw new Error(`pi-monitors ${args.join(" ")}: ${stderr}`);
    return stdout.trim();
  }

  async list() {
    return JSON.parse(await this.verb("list", "--json"));
  }

  async monitor(id) {
    return (await this.list()).monitors.find((monitor) => monitor.id === String(id));
  }

  /** The paths that fit a glob, which starts at the world's root. */
  find(glob) {
    return globSync(glob, { cwd: this.root }).map((path) => join(this.root, path));
  }

  /** Kills this world's engines and their commands, which outlive Pi if something is kept. */
  async killEngines() {
    for (const folder of this.find("tmp*/pi-monitors-*")) {
      const engine = await holderOf(folder);
      if (engine && isHere(engine)) {
        send(engine.pid, "SIGKILL");
        await eventually(() => !isAlive(engine.pid));
      }
      await reapGroups(folder);
    }
  }

  async close() {
    await Promise.all(this.#open.map((each) => each.close()));
    await this.killEngines();
    this.model.close();
    rmSync(this.root, { recursive: true, force: true, maxRetries: 10 });
  }
}

/** Shell text that waits until the test creates this file. */
export const gate = (name) => `until [ -e ${name} ]; do sleep 0.02; done`;
