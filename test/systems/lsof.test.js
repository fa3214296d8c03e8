import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseLsof } from "../../src/process/macos/lsof.ts";

test("each address belongs to the process above it, with or without a descriptor's line", () => {
  const output = "p501\nf22\nn*:3000\nf23\nn[::1]:5173\np77\nn127.0.0.1:80\nn[fe80::1%lo0]:65535\n";
  expect(parseLsof(output)).toEqual([
    { pid: 501, port: 3000 },
    { pid: 501, port: 5173 },
    { pid: 77, port: 80 },
    { pid: 77, port: 65535 },
  ]);
});

test.each(["", "p1\n", "p1\nf4\nn*:*\n"])("%j holds no port", (output) => {
  expect(parseLsof(output)).toEqual([]);
});

test("any list of listeners is read back as it was written", async () => {
  const listener = fc.record({
    pid: fc.integer({ min: 1, max: 99_999 }),
    host: fc.oneof(
      fc.constant("*"),
      fc.ipV4(),
      fc.ipV6().map((address) => `[${address}]`),
    ),
    port: fc.integer({ min: 1, max: 65_535 }),
  });
  await fc.assert(
    fc.property(fc.array(listener), (listeners) => {
      const output = listeners.map(({ pid, host, port }) => `p${pid}\nf9\nn${host}:${port}\n`).join("");
      expect(parseLsof(output)).toEqual(listeners.map(({ pid, port }) => ({ pid, port })));
    }),
  );
});
