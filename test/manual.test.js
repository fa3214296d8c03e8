import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "./support/world.js";

const proseOf = (page) => readFileSync(join(ROOT, page), "utf8").replace(/```.*?```/gs, "");

function anchorsOf(page) {
  const headings = [...proseOf(page).matchAll(/^#+ (.*)$/gm)].map(([, heading]) => heading.toLowerCase());
  return headings.map((heading) => heading.replace(/[^\w -]/g, "").replaceAll(" ", "-"));
}

function leadsSomewhere(page, link) {
  const [path, anchor] = link.split("#");
  const target = path ? join(dirname(page), path) : page;
  return existsSync(join(ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor));
}

test("every link in the manual leads to a file, and to a heading in it", () => {
  const links = globSync(["*.md", "docs/*.md"], { cwd: ROOT }).flatMap((page) =>
    [...proseOf(page).matchAll(/\]\(([^)]+)\)/g)].map(([, link]) => [page, link]),
  );
  expect(links.length).toBeGreaterThan(50);
  expect(links.filter(([page, link]) => !leadsSomewhere(page, link))).toEqual([]);
});
