import { spawnSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Checker } from "../../src/loops/check.ts";
import { quoteForShell } from "../../src/process/quoting.ts";
import { Rig } from "../support/fixtures.js";
import { scratchFolder } from "../support/scratch-folder.js";

const KINDS = [{}, { match: "^never$" }, { terminal: true }, { watch: true }];
const logOf = (monitor) => readFileSync(monitor.log.path, "utf8");

for (const name of ["bash", "dash", "zsh", "fish"]) {
  const path = spawnSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" }).stdout.trim();

  async function rigWithShell(env) {
    const rig = await Rig.start({ env: { HOME: scratchFolder(), LANG: "C.UTF-8", TERM: "xterm-256color", ...env } });
    rig.shell.path = path;
    // On its first run in a new home, fish writes its own files.
    spawnSync(path, ["-c", "true"], { env: rig.shell.env });
    return rig;
  }

  describe.skipIf(path === "")(name, () => {
    test.each(KINDS)("with %j it runs the prefix and each line, and prints nothing more", async (options) => {
      const rig = await rigWithShell();
      rig.shell.prefix = "export GREETING=hello # a comment";
      const monitor = await rig.runToEnd(`echo "$GREETING"\n# it's a comment\nprintf '%s\\n' 'a  *'`, options);
      expect(logOf(monitor)).toBe(options.terminal ? "hello\r\na  *\r\n" : "hello\na  *\n");
      expect(monitor.phase.status).toBe("completed");
    });

    test.each(KINDS.slice(0, 3))("with %j exit codes are the command's", async (options) => {
      const rig = await rigWithShell();
      const codes = [];
      for (const command of ["true\nexit 3\ntrue", "sh -c 'exit 4'", "no-such-program", "-x", "--help", "# nothing"]) {
        codes.push((await rig.runToEnd(command, options)).phase.exit.code);
      }
      expect(codes).toEqual([3, 4, 127, 127, 127, 0]);
      expect((await rig.runToEnd("echo (", options)).phase.status).toBe("error");
    });

    test.each(KINDS)("with %j the command's text is in no process's arguments", async (options) => {
      const rig = await rigWithShell();
      const secret = `secret${Math.random()}`;
      const monitor = await rig.runToEnd(`ps -A -ww -o args= >listing; true ${secret}`, options);
      const listing = readFileSync(join(rig.cwd, "listing"), "utf8");
      expect(monitor.phase.status).toBe("completed");
      expect(listing).toContain("PI_MONITORS_COMMAND");
      expect(listing).not.toContain(secret);
    });

    test.each([{}, { "odd.name": "a b", IFS: ":", OPTIND: "7", PS1: "> ", SHLVL: "4", OLDPWD: "/gone", PWD: "/" }])(
      "the environment is what the shell itself makes of %j",
      async (extra) => {
        const rig = await rigWithShell({ ...extra, PYTHONUNBUFFERED: "1" });
        const command = "env | grep -v ^_= | sort >variables";
        const variables = () => readFileSync(join(rig.cwd, "variables"), "utf8");
        spawnSync(path, ["-c", command], { cwd: rig.cwd, env: rig.shell.env, stdio: "ignore" });
        const expected = variables();
        for (const options of [{}, { terminal: true }]) {
          rig.write("variables");
          await rig.runToEnd(command, options);
          expect(variables()).toBe(expected);
        }
      },
    );

    test("a terminal is the controlling one, and takes lines and Ctrl+C", async () => {
      const rig = await rigWithShell();
      const script = 'echo ready; read a; read b </dev/tty; echo "got $a $b" >/dev/tty; exec sleep 300';
      const monitor = await rig.run(`sh -c '${script}'`, { terminal: true });
      await rig.printed(monitor, "ready");
      await monitor.type({ text: "one" });
      await monitor.type({ text: "two" });
      await rig.printed(monitor, "got one two");
      await monitor.type({ text: "\x03" });
      await monitor.ended;
      const { signal, code } = monitor.phase.exit;
      expect(["SIGINT", 130]).toContain(signal ?? code);
    });

    test("it is recognised behind a link with another name", async () => {
      const rig = await rigWithShell();
      rig.shell.path = join(rig.cwd, "my-shell");
      symlinkSync(path, rig.shell.path);
      expect(logOf(await rig.runToEnd("echo hello", { terminal: true }))).toBe("hello\r\n");
    });

    test("a loop's check runs in it", async () => {
      const rig = await rigWithShell();
      const checked = Promise.withResolvers();
      new Checker(
        "echo one\necho two; exit 3",
        { clock: rig.clock, launcher: rig.launcher, session: { cwd: rig.cwd, shell: rig.shell } },
        checked.resolve,
      ).tick();
      expect(await checked.promise).toMatchObject({ result: "exit code 3", output: "one\ntwo" });
    });

    test("it reads quoted words unchanged", async () => {
      const env = { PATH: process.env.PATH, HOME: scratchFolder(), LANG: "C.UTF-8" };
      const unit = fc.constantFrom(..."\\\\''\"$`!*?~#%=^&|;<>(){}[] \t\n-aé日", "%self");
      const wordLists = fc.array(fc.string({ unit }), { minLength: 30, maxLength: 60 });
      await fc.assert(
        fc.property(wordLists, (words) => {
          const command = ["printf", "%s\\0", ...words].map(quoteForShell).join(" ");
          expect(spawnSync(path, ["-c", command], { env, encoding: "utf8" }).stdout.split("\0")).toEqual([
            ...words,
            "",
          ]);
        }),
        { numRuns: 10, examples: [[["", "%self", "=ls", "a\\", "\\'", "a=b", "~"]]] },
      );
    });
  });
}
