import { expect, test } from "vitest";
import { ReadOnlyGuard } from "../../extension/guard.ts";

function setUp({ isStuck = false } = {}) {
  const handlers = {};
  const tools = Object.entries({
    read: "builtin",
    grep: "sandbox",
    ls: "builtin",
    bash: "builtin",
    LoopList: "ours",
  }).map(([name, source]) => ({ name, sourceInfo: { source } }));
  const pi = {
    active: ["read", "bash", "LoopList"],
    branch: [],
    on: (name, handler) => Object.assign(handlers, { [name]: handler }),
    appendEntry: (customType, data) => pi.branch.push({ type: "custom", customType, data }),
    getAllTools: () => tools,
    getActiveTools: () => pi.active,
    setActiveTools: (names) => Object.assign(pi, { active: isStuck ? pi.active : names }),
  };
  const guard = new ReadOnlyGuard(pi);
  const isBlocked = (toolName) =>
    handlers.tool_call({ toolName, input: {}, parentToolCallId: "outer" })?.block === true;
  const resume = () => handlers.session_start({ reason: "resume" }, { sessionManager: { getBranch: () => pi.branch } });
  return { pi, tools, guard, isBlocked, resume };
}

test("nested calls are judged too, and a reader counts only while it is Pi's own", () => {
  const { pi, tools, guard, isBlocked } = setUp();
  guard.engage({});
  expect([pi.active, ["read", "grep", "bash", "LoopUpdate"].map(isBlocked)]).toEqual([
    ["read", "ls", "LoopList"],
    [false, true, true, true],
  ]);
  tools[0].sourceInfo.source = "another extension";
  expect(isBlocked("read")).toBe(true);
});

test("a guard that does not take throws, and blocks nothing afterwards", () => {
  const { guard, isBlocked } = setUp({ isStuck: true });
  expect(() => guard.engage({})).toThrow(/keeps bash active/);
  expect(isBlocked("bash")).toBe(false);
});

test("an entry of format 1 brings the tools back, unless they have been back since", () => {
  const { pi, resume } = setUp();
  pi.branch = [
    {
      type: "custom",
      customType: "pi-monitors:tools",
      data: { version: 1, before: ["read", "bash"], allowed: ["read", "ls"] },
    },
  ];
  pi.active = ["read", "ls"];
  resume();
  expect(pi.active).toEqual(["read", "bash"]);
  pi.branch.push({ type: "message", message: { role: "system", toolsAdded: [{ name: "bash" }] } });
  pi.active = ["read"];
  resume();
  expect(pi.active).toEqual(["read"]);
});
