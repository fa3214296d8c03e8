import { expect, test, vi } from "vitest";
import { Ledger } from "../../extension/ledger.ts";

const entry = (data) => ({ type: "custom", customType: "pi-monitors:ledger", data });

test("entries of format 1 give the last ids and the open monitors, and only a change adds one", () => {
  const entries = [
    entry({
      version: 1,
      lastIds: { monitor: 2, loop: 5 },
      opened: [
        { id: "1", name: "a" },
        { id: "2", name: "b" },
      ],
      closed: [],
    }),
    entry({ version: 1, lastIds: { monitor: 2, loop: 0 }, opened: [], closed: ["1"] }),
    entry({ version: 2 }),
  ];
  const pi = { appendEntry: vi.fn() };
  const ledger = new Ledger(pi, { sessionManager: { getEntries: () => entries, getSessionId: () => "s" } });
  const { lastIds, open } = ledger;
  expect([lastIds, open]).toEqual([{ monitor: 2, loop: 5 }, [{ id: "2", name: "b" }]]);
  for (const stillOpen of [open, [], []]) ledger.update({ open: stillOpen, lastIds });
  expect(ledger.open).toEqual([]);
  expect(pi.appendEntry).toHaveBeenCalledOnce();
});
