import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Listener } from "../../src/monitors/listener.ts";
import { FakeClock } from "../support/fake-clock.js";

function found(...chunks) {
  const result = { progress: {}, outcomes: [] };
  const findings = {
    progressed: (progress) => Object.assign(result.progress, progress),
    reported: (outcome) => result.outcomes.push(outcome),
  };
  const listener = new Listener("none", findings, new FakeClock());
  for (const chunk of chunks) listener.write(Buffer.from(chunk));
  listener.end();
  return result;
}

const RECORD = '{"monitorOutcome":{"status":"done","message":"déjà vu"}}';

test.each([
  ["a byte order mark and CRLF", [`\ufeff${RECORD}\r\n`]],
  ["spaces and tabs", [' \t{ "monitorOutcome" :\t{ "message" : "déjà vu" , "status" : "done" } } \n']],
  ["colours", [RECORD.replace(/"[^"]+"/g, "\x1b[34;1m$&\x1b[0m"), "\n"]],
  ["escaped accents", ['{"monitorOutcome":{"status":"done","message":"d\\u00e9j\\u00e0 vu"}}\n']],
  ["a progress bar before it", [`50%\r${RECORD}\n`]],
  ["other members around it", [`{"a":{"b":"}{"},${RECORD.slice(1, -1)},"c":[{}]}\n`]],
  ["no newline", [RECORD]],
  ["several writes", [RECORD.slice(0, 9), RECORD.slice(9, 20), `${RECORD.slice(20)}\n`]],
])("a record reads the same with %s", (_, chunks) => {
  expect(found(...chunks).outcomes).toEqual([{ status: "done", message: "déjà vu" }]);
});

test.each([
  '{"monitorOutcome":{"status":"9lives"}}',
  `{"monitorOutcome":{"status":"${"a".repeat(65)}"}}`,
  `{"monitorOutcome":{"status":"ok","message":"${"m".repeat(1001)}"}}`,
  '{"monitorOutcome":{"status":"ok","message":7}}',
  'note: {"monitorOutcome":{"status":"ok"}}',
  '{"data":{"monitorOutcome":{"status":"ok"},"progress":{"current":1}}}',
  '{"progress":{"current":"3"}}',
  '{"progress":{"current":-1,"total":5}}',
  '{"progress":{"current":1},}',
])("%s is ordinary output", (line) => {
  expect(found(`${line}\n`)).toEqual({ progress: {}, outcomes: [] });
});

test("reading from the end gives what reading each line in turn would", async () => {
  const progress = fc.record(
    { current: fc.nat(3), total: fc.nat(3), message: fc.constantFrom("", "a", '"total"') },
    { requiredKeys: [] },
  );
  const record = fc.record(
    { progress, monitorOutcome: fc.record({ status: fc.constantFrom("a", "b") }) },
    { requiredKeys: [] },
  );
  await fc.assert(
    fc.property(fc.array(record), (records) => {
      const result = found(records.map((each) => `${JSON.stringify(each)}\nnoise\n`).join(""));
      const changes = records
        .flatMap((each) => each.monitorOutcome?.status ?? [])
        .filter((status, n, all) => status !== all[n - 1]);
      expect(result.progress).toEqual(Object.assign({}, ...records.map((each) => each.progress)));
      expect(result.outcomes.map(({ status }) => status)).toEqual(changes.slice(-2));
    }),
  );
});
