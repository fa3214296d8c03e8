import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { belongsTo } from "../../src/client/related-folders.ts";
import { lacks } from "../support/processes.js";
import { scratchFolder } from "../support/scratch-folder.js";

afterEach(() => vi.unstubAllEnvs());

function rootWith(...folders) {
  const root = scratchFolder();
  for (const folder of folders) mkdirSync(join(root, folder), { recursive: true });
  return root;
}

describe.skipIf(lacks("git"))("among repositories", () => {
  const SETUP = `
    git() { command git -c user.name=a -c user.email=a@example.com -c protocol.file.allow=always "$@"; }
    for name in shop blog shop/vendor/clone; do git init -q $name; git -C $name commit -qm one --allow-empty; done
    git init -q --bare shop/origin.git
    git -C shop worktree add -q .worktrees/c
    git -C shop submodule -q add ../blog lib
    mkdir -p shop/src/deep shop/.worktrees/c/src shop/mercurial/.hg notes notes-old`;

  test.each([
    ["shop", "shop", true],
    ["shop/src/deep", "shop", true],
    ["shop/.git", "shop", true],
    ["shop/.worktrees", "shop", true],
    ["shop/.worktrees/c/src", "shop/.worktrees/c", true],
    ["notes", ".", true],
    ["notes-old", "notes", false],
    ["shop", ".", false],
    ["shop/src", ".", false],
    ["shop/.worktrees/c", "shop", false],
    ["shop/.worktrees/c/src", "shop", false],
    ["shop/.worktrees/deleted", "shop", false],
    ["shop/vendor/clone", "shop", false],
    ["shop/lib", "shop", false],
    ["shop/mercurial", "shop", false],
    ["shop/origin.git", "shop", false],
    ["shop/.git/modules/lib", "shop", false],
    ["shop/.git/worktrees/c", "shop", false],
  ])("%s belongs to %s: %s", (inner, outer, expected) => {
    const root = rootWith();
    execFileSync("sh", ["-ec", SETUP], { cwd: root, env: { PATH: process.env.PATH, HOME: root } });
    expect(belongsTo(join(root, inner), join(root, outer))).toBe(expected);
  });
});

test.each([
  ["disk/me", "disk/me", true],
  ["disk/me/code/shop", "disk/me/code", true],
  ["disk/me/code", "disk/me", false],
  ["disk/me", "disk", false],
  ["disk/other", "disk", false],
  ["users/other", "users", false],
  ["users/other", ".", false],
])("with a home folder that is a repository behind a link, %s belongs to %s: %s", (inner, outer, expected) => {
  const root = rootWith("disk/me/.git", "disk/me/code/shop", "disk/other", "users/other");
  symlinkSync(join(root, "disk/me"), join(root, "users/me"));
  vi.stubEnv("HOME", join(root, "users/me/"));
  expect(belongsTo(join(root, inner), join(root, outer))).toBe(expected);
});
