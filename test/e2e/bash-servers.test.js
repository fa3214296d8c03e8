import { expect, test } from "vitest";
import { startCalls } from "../support/bash-calls.js";
import { TYPED } from "../support/model.js";
import { newWorld } from "../support/new-world.js";
import { serve } from "../support/ports.js";
import { gate } from "../support/world.js";

const MOVES = { PI_MONITORS_BACKGROUND_AFTER: "10m" };
const MOVE_LIMIT_MS = 60_000;

/** Shell text that runs `script` in Node until the test creates the file `end`. */
const nodeUntilEnd = (script, options = "") =>
  `echo begun; '${process.execPath}' ${options} -e 'setInterval(() => fs.existsSync("end") && process.exit(), 200); ${script}'; echo over`;

test("a server moves alone, and the calls that only look like one end as they would have", async () => {
  const world = await newWorld();
  const pi = await world.pi({ env: MOVES });
  const listen = 'const s = net.createServer().listen(0, "127.0.0.1", () => console.log(s.address().port));';
  const lookalikes = [
    nodeUntilEnd('net.createServer().listen(0, "127.0.0.1")'),
    nodeUntilEnd("", "--inspect=127.0.0.1:0"),
    nodeUntilEnd(`${listen} setInterval(() => child_process.execFileSync(process.execPath, ["-e", "0"]), 100)`),
  ];
  // The server falls silent last, so the others have been judged by the time that it moves.
  const server = `sleep 5; echo begun; ${serve()}`;
  const inputs = [server, ...lookalikes].map((command) => ({ command }));
  const { results } = await startCalls(pi, inputs);
  const hasOneEnded = () => pi.events.some(({ type }) => type === "tool_execution_end");
  await pi.until(hasOneEnded, () => "the server to move", MOVE_LIMIT_MS);
  world.write("end");
  const [moved, ...stayed] = (await results).map(({ text }) => text);
  expect(moved).toMatch(/port (\d+)\n[\s\S]*monitor #1\. It listens on port \1/);
  expect(stayed).toEqual(lookalikes.map(() => expect.stringMatching(/over\n$/)));
});

test("with no setting, a server moves in Pi's terminal, and stays with an RPC client", async () => {
  const [rpcWorld, terminalWorld] = [await newWorld(), await newWorld()];
  const command = `${serve()} & ${gate("end").replace("0.02", "1")}; kill $!; echo over`;
  const { results } = await startCalls(await rpcWorld.pi(), [{ command }], "port");
  const terminal = await terminalWorld.piInTerminal();
  terminalWorld.model.plan.push({ call: ["bash", { command: `sleep 4; ${serve()}` }] });
  await terminal.enter(`${TYPED} go`);
  await terminal.shows(/background as monitor #1, on port \d+/, MOVE_LIMIT_MS);
  rpcWorld.write("end");
  expect(await results).toEqual([{ text: expect.stringMatching(/^port \d+\nover\n$/), isError: false }]);
});
