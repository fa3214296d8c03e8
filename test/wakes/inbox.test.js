import * as fc from "fast-check";
import { expect, test } from "vitest";
import { notesMessage, sectionOf, wakeMessage } from "../../src/agent/message.ts";
import { writer } from "../../src/agent/writer.ts";
import { MINUTE, SECOND } from "../../src/time/duration.ts";
import { Inbox } from "../../src/wakes/inbox.ts";
import { FakeClock } from "../support/fake-clock.js";

function setUp() {
  const clock = new FakeClock();
  const inbox = new Inbox(
    clock,
    { ...writer, section: ({ title, paragraphs }) => sectionOf(title, paragraphs) },
    () => {},
  );
  const source = (label, { output = "", ...traits } = {}) => ({
    key: label,
    label,
    ...traits,
    draft: () => ({ news: { title: label, paragraphs: [{ text: output }] }, rules: { readOnly: traits.readOnly } }),
    delivered() {},
  });
  const deliver = (outcome = "completed") => {
    const digest = inbox.take("idle");
    if (digest) inbox.confirm(digest);
    if (digest) inbox.runEnded(outcome, 300);
    return digest && wakeMessage(digest).titles;
  };
  /** The times of the wakes while `produce` is called every `step`. */
  const times = (duration, step, produce) => {
    const woken = [];
    for (const end = clock.awake() + duration; clock.awake() < end; clock.advance(step)) {
      produce();
      if (deliver()) woken.push(clock.awake());
    }
    return woken;
  };
  return { clock, inbox, source, deliver, times };
}

const gaps = (times) => times.slice(1).map((at, n) => (at - times[n]) / SECOND);

test("all that is due goes as one message, but a source that must be alone goes alone, in turn", () => {
  const { clock, inbox, source, deliver } = setUp();
  const goal = source("goal", { alone: true });
  for (const each of [source("a"), goal, source("b")]) {
    inbox.post(each, "free");
    clock.advance(1);
  }
  expect([deliver(), deliver(), deliver()]).toEqual([["a", "b"], ["goal"], undefined]);
  inbox.post(source("c"), "free");
  inbox.post(goal, "metered");
  expect(deliver()).toEqual(["c"]);
});

test("an end passes the lines that fill the next wakes, but not those that have waited longest", () => {
  const { clock, inbox, source, deliver } = setUp();
  for (const name of "abcdef") inbox.post(source(name, { output: "x".repeat(4000) }), "paced");
  clock.advance(100);
  inbox.post(source("end"), "free");
  expect([deliver(), deliver()]).toEqual([["a", "end", ..."bcd"], [..."ef"]]);
});

test("sources that do not fit in 16 KB go in the next wake", () => {
  const { inbox, source, deliver } = setUp();
  for (const name of "abcdef") inbox.post(source(name, { output: "x".repeat(4096) }), "free");
  expect([deliver(), deliver()]).toEqual([[..."abcd"], [..."ef"]]);
});

test("a first line waits for its burst, but less than 50 ms", () => {
  const { inbox, source, times } = setUp();
  const lines = source("lines");
  expect(times(100, 1, () => inbox.post(lines, "paced"))).toEqual([25]);
});

test("the gap doubles from 1 s to 120 s, and 30 s of quiet flushes and resets it", () => {
  const { clock, inbox, source, times } = setUp();
  const lines = source("lines");
  const flood = () => inbox.post(lines, "paced");
  expect(gaps(times(370 * SECOND, 100, flood))).toEqual([1, 2, 4, 8, 16, 32, 64, 120, 120]);
  const lastLineAt = clock.awake() - 100;
  expect(times(40 * SECOND, 100, () => {})).toEqual([lastLineAt + 30 * SECOND]);
  expect(gaps(times(4 * SECOND, 100, flood))).toEqual([1, 2]);
});

test("a source has 30 wakes in reserve, regains one each 5 minutes, and all when the user speaks", () => {
  const { inbox, source, times } = setUp();
  const [goal, ticks] = [source("goal"), source("ticks")];
  const woken = times(11 * MINUTE, SECOND, () => inbox.post(goal, "metered"));
  expect(woken.slice(29)).toEqual([29 * SECOND, 5 * MINUTE, 10 * MINUTE]);
  expect(inbox.view().pending).toMatchObject([{ source: "goal", waitsFor: "reserve" }]);
  inbox.userSpoke();
  expect(times(MINUTE, SECOND, () => inbox.post(goal, "metered"))).toHaveLength(30);
  expect(times(MINUTE, SECOND, () => inbox.post(ticks, "free"))).toHaveLength(60);
});

test("a message that Pi did not record comes again, unless its source was stopped", () => {
  const { inbox, source, deliver } = setUp();
  const [kept, stopped] = [source("kept"), source("stopped")];
  for (const each of [kept, stopped]) inbox.post(each, "free");
  const { id } = inbox.take("idle");
  expect(inbox.take("idle")).toBeUndefined();
  inbox.drop(stopped);
  inbox.release(id);
  expect([deliver(), deliver()]).toEqual([["kept"], undefined]);
});

test("only urgent sources enter a run", () => {
  const { inbox, source } = setUp();
  for (const each of [source("calm"), source("urgent", { urgent: true })]) inbox.post(each, "free");
  expect(wakeMessage(inbox.take("mid-run")).titles).toEqual(["urgent"]);
});

test.each([
  ["the user's next prompt has been answered", ({ inbox }) => [inbox.userSpoke(), inbox.runEnded("completed", 0)]],
  ["unmute", ({ inbox }) => inbox.mute(false)],
  ["five minutes", ({ clock }) => clock.advance(MINUTE)],
])("after an abort, wakes are held until %s", (_, lift) => {
  const rig = setUp();
  rig.inbox.post(rig.source("end"), "free");
  rig.inbox.runEnded("aborted", 0);
  rig.clock.advance(4 * MINUTE);
  rig.inbox.runEnded("completed", 0);
  expect(rig.deliver()).toBeUndefined();
  lift(rig);
  expect(rig.deliver()).toEqual(["end"]);
});

test("after a provider error only a reminder goes, at gaps that double to 15 minutes, under the wake's own rules", () => {
  const { clock, inbox, source, deliver } = setUp();
  inbox.post(source("observe", { readOnly: {} }), "free");
  deliver("error");
  inbox.post(source("later"), "free");
  const waits = Array.from({ length: 9 }, () => {
    const wait = inbox.dueAt("idle") - clock.awake();
    clock.advance(wait);
    expect(deliver("error")).toEqual(["Trying the last wake again, after a provider error"]);
    return wait / SECOND;
  });
  expect(waits).toEqual([10, 20, 40, 80, 160, 320, 640, 900, 900]);
  clock.advance(15 * MINUTE);
  const reminder = inbox.take("idle");
  expect(reminder.readOnly).toEqual({});
  inbox.confirm(reminder);
  inbox.runEnded("completed", 0);
  expect(deliver()).toEqual(["later"]);
});

test("there is no reminder for a source that has been stopped since", () => {
  const { clock, inbox, source, deliver } = setUp();
  const stopped = source("stopped");
  inbox.post(stopped, "free");
  deliver("error");
  inbox.drop(stopped);
  clock.advance(MINUTE);
  expect(deliver()).toBeUndefined();
});

test("the sources of a wake share its tokens", () => {
  const { inbox, source, deliver } = setUp();
  const sources = [source("a"), source("b")];
  for (const each of sources) inbox.post(each, "free");
  deliver();
  expect(inbox.costOf(sources[0])).toEqual({ wakes: 1, tokens: 150 });
  expect(inbox.view().delivered).toMatchObject([{ titles: ["a", "b"], tokens: 300 }]);
});

test("a stopped read-only source does not bind the reminder for another", () => {
  const { clock, inbox, source, deliver } = setUp();
  const observer = source("observe", { readOnly: {} });
  for (const each of [observer, source("end")]) {
    inbox.post(each, "free");
    deliver("error");
    inbox.drop(observer);
    clock.advance(MINUTE);
  }
  expect(inbox.take("idle")).toMatchObject({
    parts: [{ section: { title: "Trying the last wake again, after a provider error" } }],
    readOnly: undefined,
  });
});

test("all that was made in a wake's run shares one reserve, which the end of long work does not need", () => {
  const { inbox, source, times } = setUp();
  const another = (pace) => () => inbox.post(source("again", { isSelfMade: true }), pace);
  expect(times(11 * MINUTE, SECOND, another("free")).slice(29)).toEqual([29 * SECOND, 5 * MINUTE, 10 * MINUTE]);
  expect(times(MINUTE, SECOND, another("earned"))).toHaveLength(60);
  inbox.userSpoke();
  expect(times(MINUTE, SECOND, another("free"))).toHaveLength(30);
});

test("a message is 24 KB at most, however many sources are due and however long their prompts", async () => {
  const length = fc.constantFrom(0, 150, 3000, 19_000, 23_000, 23_300);
  const drafts = fc.array(fc.tuple(length, fc.constantFrom(0, 30, 4000)), {
    minLength: 1,
    maxLength: 600,
    size: "max",
  });
  await fc.assert(
    fc.property(drafts, (sizes) => {
      const { inbox } = setUp();
      let delivered = 0;
      for (const [prompt, output] of sizes) {
        const paragraphs = ["p".repeat(prompt), { text: "é\n".repeat(output / 3) }];
        inbox.post({ draft: () => ({ news: { title: "failed", paragraphs } }), delivered: () => delivered++ }, "free");
      }
      for (let digest = inbox.take("idle"); digest; digest = inbox.take("idle")) {
        expect(Buffer.byteLength(wakeMessage(digest).text)).toBeLessThanOrEqual(24_000);
        inbox.confirm(digest);
      }
      expect(delivered).toBe(sizes.length);
    }),
    { numRuns: 10 },
  );
});

test("a message in flight is revised when one of its sources is stopped, and that part does not count as delivered", () => {
  const { inbox, source } = setUp();
  const [kept, stopped] = [source("kept"), source("stopped")];
  for (const each of [kept, stopped]) inbox.post(each, "free");
  const digest = inbox.take("idle");
  expect(inbox.withdrawn).toEqual([]);
  inbox.drop(stopped);
  const revision = { ...digest, withdrawn: inbox.withdrawn };
  expect(wakeMessage(revision).titles).toEqual(["kept"]);
  inbox.confirm(revision);
  expect([kept, stopped].map((each) => inbox.costOf(each).wakes)).toEqual([1, 0]);
});

test("notes replace those on the same subject, fit in one message, and say that the oldest gave way", () => {
  const { notes } = setUp().inbox;
  const post = (subject, title, ...paragraphs) => notes.post({ id: title, subject, ...sectionOf(title, paragraphs) });
  for (const title of ["old", "new"]) post("same", title);
  expect(notes.pending.map(({ title }) => title)).toEqual(["new"]);
  for (let n = 0; n < 999; n++) post(String(n), `note ${n}`, "x".repeat(100));
  const { text, titles } = notesMessage(notes.pending);
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(24_000);
  expect([titles[0], titles.at(-1)]).toEqual([expect.stringMatching(/Older notes are left out/), "note 998"]);
  notes.delivered(notes.pending.map(({ id }) => id));
  expect(notes.pending).toEqual([]);
});
