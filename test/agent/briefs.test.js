import { expect, test } from "vitest";
import { notesMessage } from "../../src/agent/message.ts";
import { goneNote, loopsLeftBehindNote } from "../../src/agent/session-notes.ts";
import { SECOND } from "../../src/time/duration.ts";
import { Rig } from "../support/fixtures.js";
import { puppet } from "../support/puppet.js";
import { gate } from "../support/world.js";

const FOR_MODEL = /\.log|(?:Monitor|Loop)[A-Z]\w+|untrusted-output|wakes? you|be woken|your turn|[Tt]he user/;

/** The lines of a collapsed card. */
function cardOf({ titles, briefs }) {
  const lines = titles.flatMap((title, index) => [
    title,
    ...(briefs[index].items ?? []),
    ...(briefs[index].output ?? []),
  ]);
  expect(lines.filter((line) => FOR_MODEL.test(line))).toEqual([]);
  return lines;
}

function cardOfWake(rig, ms = SECOND) {
  rig.wake(ms);
  return cardOf(rig.lastDigest);
}

test.each([
  [
    "a failure, its first error",
    "seq 50; echo 'a.c:3:1: error: no member'; seq 50; exit 1",
    /^a\.c:3:1: error: no member$/,
  ],
  ["a failure with no error, its last lines", "seq 50; exit 1", /^48$/],
  ["a success, its last lines", "seq 50", /^48$/],
])("the brief of %s", async (_, command, first) => {
  const rig = await Rig.start();
  await rig.runToEnd(command, { description: "job", onDone: "Report" });
  const [title, ...output] = cardOfWake(rig);
  expect([title, output[0]]).toEqual([expect.stringMatching(/^Monitor #1 \(job\): /), expect.stringMatching(first)]);
  expect(output.length).toBeLessThanOrEqual(3);
  expect(rig.lastDigest.text).toMatch(/\.log/);
});

test("the brief of a match is its line and, of a Python trace, the exception", async () => {
  const rig = await Rig.start();
  const { print } = await puppet(rig, { match: "WARN|Traceback", description: "app" });
  await print("fine\nWARN disk is full\nfine\n");
  expect(cardOfWake(rig).slice(1)).toEqual(["WARN disk is full"]);
  await print(
    'Traceback (most recent call last):\n  File "a.py", line 3, in f\n    g()\n  File "a.py", line 9, in g\n    x\nKeyError: 1\n',
  );
  expect(cardOfWake(rig, 5 * SECOND)).toContain("KeyError: 1");
});

test("the brief of a loop's wake is its prompt, and what set it off", async () => {
  const rig = await Rig.start();
  await rig.loops.create({ trigger: "deploy:done", prompt: "Check the site", readOnly: true });
  rig.loops.emit("deploy:done", "version 7");
  expect(cardOfWake(rig).slice(1)).toEqual(["Check the site", "version 7"]);
});

test("a goal's wake and its reminder show no advice", async () => {
  const rig = await Rig.start();
  await rig.loops.create({ trigger: "idle", prompt: "migrate" });
  expect(cardOfWake(rig)).toEqual(["Loop #1 (goal): iteration 1", "migrate"]);
  expect(cardOfWake(rig)).toEqual([expect.stringMatching(/reminder/)]);
});

test("the brief of a note says to the person what they did", async () => {
  const rig = await Rig.start();
  await rig.run("sleep 300", { description: "server" });
  await rig.user().call.muteMonitor("1", true);
  expect(cardOf(notesMessage(rig.inbox.notes.pending))).toEqual(["Monitor #1 (server): running", "You muted it."]);
});

test("the brief of an adoption holds the lines that came meanwhile", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run(`${gate("go")}; echo gathered; sleep 300`, { watch: true, keep: true });
  await rig.call.leave("quit");
  rig.write("go");
  await rig.printed(monitor, "gathered");
  const next = await rig.otherSession();
  expect(cardOf(notesMessage(next.inbox.notes.pending)).slice(1)).toEqual(["This session has adopted it.", "gathered"]);
});

test("the brief of a list has its first items, and counts the rest", () => {
  const monitors = Array.from({ length: 8 }, (_, n) => ({
    id: String(n + 1),
    name: "job",
    command: "make",
    cwd: "/srv",
  }));
  const card = cardOf(goneNote("upgraded", monitors));
  expect([card[1], card.at(-1), card.length]).toEqual(["Monitor #1 (job): was still running.", "… and 3 more", 7]);
  expect(cardOf(loopsLeftBehindNote([{ id: "1", prompt: "look" }])).slice(1)).toEqual(["Loop #1: look"]);
});
