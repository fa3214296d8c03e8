import { once } from "node:events";
import { expect, onTestFinished, test, vi } from "vitest";
import { Follower } from "../../src/client/follower.ts";
import { Scope } from "../../src/client/scope.ts";
import { scratchHome } from "../support/fixtures.js";
import { scratchFolder } from "../support/scratch-folder.js";

async function follow(targets) {
  scratchHome();
  const findAll = vi.fn(async () => targets);
  // No engine is started for a project that has no monitors, so no bundle is needed.
  const follower = new Follower(new Scope({ first: async () => "all", all: findAll }), "");
  onTestFinished(() => follower.close());
  await once(follower, "changed");
  return { follower, findAll };
}

test("a failed search for sessions keeps those that were found before", async () => {
  const { follower, findAll } = await follow([{ project: scratchFolder() }]);
  const [feed] = follower.feeds;
  findAll.mockRejectedValue(new Error("too many open files"));
  await once(follower, "changed");
  expect(follower.failure).toBe("too many open files");
  expect(follower.feeds[0]).toBe(feed);
});

test("the end of a failure to search is a change, even if the same sessions are found", async () => {
  const { follower, findAll } = await follow([]);
  findAll.mockRejectedValueOnce(new Error("too many open files"));
  await once(follower, "changed");
  await once(follower, "changed");
  expect(follower.failure).toBeUndefined();
});

test("a failed read of an empty session is a change, and so is its end", async () => {
  const { follower } = await follow([{ project: scratchFolder() }]);
  const [feed] = follower.feeds;
  vi.spyOn(feed.project, "snapshot").mockRejectedValueOnce(new Error("too many open files"));
  await once(follower, "changed");
  expect(feed.failure).toBe("too many open files");
  await once(follower, "changed");
  expect(feed.failure).toBeUndefined();
});
