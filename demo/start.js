// Opens Pi with pi-monitors on a copy of the sample project. With no terminal, prints the story instead.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";

const PROMPT = "Start the dev server. Then run the build, fix what fails, and follow the deploy with deploy-status.js.";
const STORY_LIMIT_MS = 55_000;

const root = dirname(import.meta.dirname);
const hasOwnModel = process.argv.includes("--own-model");
const hasTerminal = process.stdin.isTTY && process.stdout.isTTY;

if (hasOwnModel && !hasTerminal) fail("--own-model needs a terminal.");

const scratch = mkdtempSync(join(tmpdir(), "pi-demo-"));
const project = join(scratch, "shop");
const sessions = join(scratch, "sessions");
mkdirSync(sessions);
cpSync(join(root, "demo", "project"), project, { recursive: true });

const scripted = ["-e", join(root, "demo", "scripted-model.ts"), "--provider", "demo", "--model", "script"];
const args = ["-e", root, "--session-dir", sessions, ...(hasOwnModel ? [] : scripted)];
// The printed story runs Pi in RPC mode, where a bash call moves by itself only if this is set.
const moving = { PI_MONITORS_BACKGROUND_AFTER: "2m" };
const env = hasOwnModel
  ? process.env
  : { ...process.env, ...moving, PI_CODING_AGENT_DIR: join(scratch, "agent"), PI_OFFLINE: "1" };
const startPi = (more, stdio) =>
  spawn(process.execPath, [join(root, "node_modules", ".bin", "pi"), ...args, ...more], { cwd: project, env, stdio });

// Pi gets these too, and leaves by itself. The copy is removed after that.
for (const signal of ["SIGHUP", "SIGINT"]) process.on(signal, () => {});

try {
  process.exitCode = hasTerminal ? (await once(startPi([PROMPT], "inherit"), "exit"))[0] : await printStory();
} finally {
  for (const name of readdirSync(sessions)) {
    rmSync(join(homedir(), ".pi", "loops", `loops-${/([^_]+)\.jsonl$/.exec(name)?.[1]}.json`), { force: true });
  }
  rmSync(scratch, { recursive: true, force: true });
  if (hasTerminal) console.log("The demo's project and session have been removed, so there is nothing to resume.");
}

async function printStory() {
  const pi = startPi(["--mode", "rpc"], ["pipe", "pipe", "inherit"]);
  const exited = once(pi, "exit");
  const limit = setTimeout(() => pi.stdin.end(), STORY_LIMIT_MS);
  let hasEnded = false;
  console.log("The model is a script. To use your own, run this in a terminal: npm start -- --own-model");
  pi.stdin.write(`${JSON.stringify({ type: "prompt", message: PROMPT })}\n`);
  for await (const line of createInterface(pi.stdout)) {
    const { type, message } = JSON.parse(line);
    if (type !== "message_end" || message.role === "system") continue;
    const text = textOf(message);
    const speaker = { user: "You", assistant: "Agent", toolResult: "Tool", custom: "Wake" }[message.role];
    console.log(`\n${`${speaker}:`.padEnd(7)}${text.replaceAll("\n", "\n       ")}`);
    hasEnded ||= text.includes("the end of the story");
    if (hasEnded || message.isError) pi.stdin.end();
  }
  clearTimeout(limit);
  await exited;
  if (!hasEnded) console.error("The story did not reach its end.");
  return hasEnded ? 0 : 1;
}

function textOf({ content }) {
  if (typeof content === "string") return content;
  return content.map((part) => part.text ?? `→ ${part.name} ${JSON.stringify(part.arguments)}`).join("\n");
}

function fail(message) {
  console.error(message);
  process.exit(1);
}
