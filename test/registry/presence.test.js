import * as os from "node:os";
import { expect, onTestFinished, test, vi } from "vitest";
import { system } from "../../src/process/system.ts";
import { isHere, ownPresence } from "../../src/registry/presence.ts";
import { scratchFolder } from "../support/scratch-folder.js";

vi.mock("node:os", { spy: true });

function pretend(name, value) {
  const spy = vi.spyOn(system, name).mockReturnValue(value);
  onTestFinished(() => spy.mockRestore());
}

test("a process is still known as local after the host name has changed", () => {
  const presence = ownPresence("socket");
  vi.mocked(os.hostname).mockReturnValue("on-another-network.local");
  expect(isHere(presence)).toBe(true);
});

test.each([
  ["on another machine", "bootId", "another boot"],
  ["in another container", "pidNamespace", 1],
])("a process %s is not taken for a local one", (_, name, value) => {
  const presence = ownPresence("socket");
  pretend(name, value);
  expect(isHere(presence)).toBe(false);
});

test("where the boot's id is hidden, machines are told apart by their temporary folders", () => {
  const otherFolder = scratchFolder();
  pretend("bootId", undefined);
  const presence = ownPresence("socket");
  expect(isHere(presence)).toBe(true);
  vi.mocked(os.tmpdir).mockReturnValueOnce(otherFolder);
  expect(isHere(presence)).toBe(false);
});
