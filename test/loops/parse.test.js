import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseLoopCommand } from "../../src/loops/parse-command.ts";
import { parseTrigger } from "../../src/loops/parse-trigger.ts";
import { firstTick, triggerInWords, triggerText } from "../../src/loops/trigger.ts";
import { exactDuration } from "../../src/time/duration.ts";
import { parseDuration } from "../../src/time/parse-duration.ts";

process.env.TZ = "UTC";
const NOW = Date.parse("2027-01-04T12:00:10Z");

test.each([
  ["90s", 90_000],
  ["5 min", 300_000],
  ["1h30m", 5_400_000],
  [" 2  Hours ", 7_200_000],
  ["1.5h", 5_400_000],
  ["1 hour and 5 minutes", 3_900_000],
  ["7d", 604_800_000],
  ["1500ms", 1500],
  ["5M", 300_000],
  ["2 wks", 1_209_600_000],
  ["5 millisecs", 5],
  ["0", 0],
])("the duration %j is %i ms", (text, ms) => {
  expect(parseDuration("timeout", text)).toBe(ms);
});

test.each(["soon", "-5s", "1,5h", "1h30", "5 months", "0 9 * * *", "1e3s", "30s 10m", "5m 5m", ""])(
  "%j is no duration",
  (text) => {
    expect(() => parseDuration("timeout", text)).toThrow(/^timeout .* is not a duration/);
  },
);

test("a duration reads back as itself", async () => {
  await fc.assert(fc.property(fc.nat(1e10), (ms) => parseDuration("it", exactDuration(ms)) === ms));
});

test.each([
  ["5m", "*/5 * * * *"],
  ["Every Minute", "* * * * *"],
  ["60s", "* * * * *"],
  ["2h", "0 */2 * * *"],
  ["1d", "0 0 * * *"],
  ["90s", "1m30s"],
  ["every 45 minutes", "45m"],
  ["7h", "7h"],
  [" 0  9 * * MON-fri ", "0 9 * * mon-fri"],
  ["@Daily", "@daily"],
  ["in 20m", "2027-01-04T12:20:10.000Z"],
  ["at 15:30", "2027-01-04T15:30:00.000Z"],
  ["At 3 PM", "2027-01-04T15:00:00.000Z"],
  ["at 12am", "2027-01-05T00:00:00.000Z"],
  ["at noon", "2027-01-05T12:00:00.000Z"],
  ["at 12:00:30", "2027-01-04T12:00:30.000Z"],
  ["2027-01-05 09:00+0530", "2027-01-05T03:30:00.000Z"],
  ["at 2027-01-05t09:00", "2027-01-05T09:00:00.000Z"],
  ["build:done", "build:done"],
  ["Event: integration:done", "integration:done"],
  ["nightly:done", "nightly:done"],
  ["event:nightly", "nightly"],
  ["file:notes/daily log.md", "file:notes/daily log.md"],
  ["attach:done", "attach:done"],
  ["Tool_Execution_End", "tool_execution_end"],
  ["File: my docs/*.md", "file:my docs/*.md"],
  ["cron:5m event:build:done", "cron:*/5 * * * * event:build:done"],
  ["event:build:done cron:0 9 * * *", "cron:0 9 * * * event:build:done"],
  ["IDLE", "idle"],
])("the trigger %j is %s", (given, meaning) => {
  expect(triggerText(parseTrigger(given, NOW))).toBe(meaning);
});

test.each([
  ["5 mins x", /not a schedule/],
  ["daily", /not a schedule.*"event:daily"/],
  ...[
    "biweekly",
    "every-5m",
    "every_hour",
    "everyhour",
    "interval:5m",
    "at:15:30",
    "PT5M",
    "mon-fri",
    "weekends",
    "morning",
    "half-hourly",
    "five-minutes",
    "daily@9am",
    "eod",
    "forever",
  ].map((word) => [word, /not a schedule/]),
  ["event:5m", /is a time/],
  ["cron:5m event:10m", /is a time/],
  ["file:src/*.ts every 5m", /a time after its glob/],
  ["src/index.ts", /"file:src\/index.ts"/],
  ["goal", /write "idle"/],
  ["every day at 9am", /not a schedule/],
  ["0 9 * *", /4 fields/],
  ["0 0 9 * * *", /6 fields/],
  ["61 * * * *", /not valid cron.*61/],
  ["0 0 30 2 *", /never fire/],
  ["500ms", /1s at least/],
  ["300", /"300s" for seconds/],
  ["in 5", /"5s" for seconds/],
  ["at 25:00", /not a time of day/],
  ["at 3", /"at 3am" or "at 3pm"/],
  ["2020-01-01T00:00:00Z", /in the past/],
  ["2027-02-30T10:00", /not a real date/],
  ["2027-02-03", /no time of day/],
  ["cron:in 5m event:x", /needs an interval or cron/],
  ["cron:5 event:x", /no unit/],
  ["when the build ends", /neither a time nor an event/],
  ["turn_start", /not among Pi's events/],
  ["file:", /needs a glob/],
])("the trigger %j is refused with its cause", (given, cause) => {
  expect(() => parseTrigger(given, NOW)).toThrow(cause);
});

test("triggerType must agree with the trigger", () => {
  expect(parseTrigger("2fa:done", NOW, "event")).toEqual({ kind: "event", event: "2fa:done" });
  expect(() => parseTrigger("5m", NOW, "event")).toThrow(/is of type cron, but triggerType is event/);
});

const WORDS = [
  "every",
  "in",
  "at",
  "cron:",
  "event:",
  "file:",
  "idle",
  "*",
  "*/5",
  "0",
  "9",
  "59",
  "1-5",
  "mon",
  "@",
  "@daily",
  "5m",
  "3pm",
  "15:30",
  "2027-01-05T09:00",
  "99999999999d",
  "L",
  "#",
  "?",
  "/",
  ",",
  "-",
  "x",
  " ",
  " ",
  " ",
  "stop",
];
const nearMisses = fc.oneof(
  fc
    .array(fc.constantFrom(...WORDS), { maxLength: 10 })
    .chain((words) => fc.constantFrom(words.join(""), words.join(" "))),
  fc.string({ unit: "binary" }),
);

/** The value, or nothing after a refusal. Anything else that is thrown fails the test. */
function unlessRefused(parse) {
  try {
    return parse();
  } catch (error) {
    expect([error.constructor, /trigger|Say what|Write "/.test(error.message)], error.stack).toEqual([Error, true]);
  }
}

test("any text is refused, or is a trigger that reads back as itself and lies ahead", async () => {
  await fc.assert(
    fc.property(nearMisses, (text) => {
      const trigger = unlessRefused(() => parseTrigger(text, NOW));
      unlessRefused(() => parseLoopCommand(text, NOW));
      if (!trigger) return;
      expect(triggerInWords(trigger)).not.toBe("");
      if (trigger.kind === "event") expect(text.trim()).not.toMatch(/^[\d*]/);
      else expect(parseTrigger(triggerText(trigger), NOW)).toEqual(trigger);
      if (["cron", "interval", "once"].includes(trigger.kind)) expect(firstTick(trigger, NOW)).toBeGreaterThan(NOW);
    }),
    { numRuns: 3000 },
  );
});

test.each([
  ["5m check the deploy", "5m", "check the deploy"],
  ["1h 30m  check\nboth lines", "1h 30m", "check\nboth lines"],
  ["every 2 hours check", "every 2 hours", "check"],
  ["check the deploy, every 5m.", "every 5m", "check the deploy"],
  ["check every queue every hour", "every hour", "check every queue"],
  ["0 9 * * 1-5 review alerts", "0 9 * * 1-5", "review alerts"],
  ["@daily 3 summaries", "@daily", "3 summaries"],
  ["in 20m stand up", "in 20m", "stand up"],
  ["at 3 pm stand up", "at 3 pm", "stand up"],
  ["in an hour stand up", "in an hour", "stand up"],
  ["look for new review comments every 10 minutes", "every 10 minutes", "look for new review comments"],
  ["event deploy:done smoke test the 3 main pages", "event:deploy:done", "smoke test the 3 main pages"],
  ["1h /review", "1h", "/review"],
  ["event build:done inspect the result", "event:build:done", "inspect the result"],
  ["file:src/**/*.ts run the tests", "event:file:src/**/*.ts", "run the tests"],
  ["cron:5m event:build:done look", "cron:5m event:build:done", "look"],
  ["finish the release checklist", "idle", "finish the release checklist"],
  ["in the docs, fix every typo", "idle", "in the docs, fix every typo"],
  ["stop the tests from flaking", "idle", "stop the tests from flaking"],
  ["remove the typos in 20 files", "idle", "remove the typos in 20 files"],
  ["migrate, and commit every 5 files", "idle", "migrate, and commit every 5 files"],
  ["5m in 3 sentences, sum up", "5m", "in 3 sentences, sum up"],
  ["idle 3 tests fail", "idle", "3 tests fail"],
])("/loop %j", (text, trigger, prompt) => {
  expect(parseLoopCommand(text, NOW)).toMatchObject({ kind: "create", request: { trigger, prompt } });
});

test.each([
  ["", { kind: "menu" }],
  [" LIST ", { kind: "list" }],
  ["stop", { kind: "manage", verb: "delete", ids: undefined }],
  ["off", { kind: "manage", verb: "delete", ids: undefined }],
  ["cancel 2", { kind: "manage", verb: "delete", ids: ["2"] }],
  ["Pause ALL", { kind: "manage", verb: "pause", ids: "all" }],
  ["resume #2, 3", { kind: "manage", verb: "resume", ids: ["2", "3"] }],
])("/loop %j is never a goal", (text, command) => {
  expect(parseLoopCommand(text, NOW)).toEqual(command);
});

test.each([
  ["5m", /Say what to do/],
  ["kill 2", /"\/loop stop 1"/],
  ["turn it off", /"\/loop stop 1"/],
  ["build:done inspect", /\/loop event/],
  ["stop #1 now", /with the loop's id/],
  ["stop every loop", /with the loop's id/],
])("/loop %j is refused", (text, cause) => {
  expect(() => parseLoopCommand(text, NOW)).toThrow(cause);
});
