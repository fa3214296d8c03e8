import { expect, test } from "vitest";
import { mergeDelivered } from "../../src/client/delivered-wakes.ts";

test("a message that two engines have composed is one row, with the sum of their costs", () => {
  const shares = [
    { id: "a", at: 1, titles: ["api"], bytes: 100, tokens: 50 },
    { id: "b", at: 2, titles: ["build"], bytes: 7, tokens: 9 },
    { id: "a", at: 1, titles: ["web"], bytes: 200, tokens: 50 },
  ];
  expect(mergeDelivered(shares)).toEqual([
    shares[1],
    { id: "a", at: 1, titles: ["api", "web"], bytes: 300, tokens: 100 },
  ]);
});
