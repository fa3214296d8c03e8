// Which auto-start commands the user has approved for which folder. It is kept outside the project, which cannot forge it.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, realpathSync } from "node:fs";
import { writeFileSync } from "atomically";
import { ownPath } from "../system/paths.ts";
import { visible } from "../text/text.ts";
import type { AutoStart } from "./auto-start.ts";

const FORMAT_VERSION = 1;

export function isApproved(folder: string, entries: AutoStart[]): boolean {
  const path = approvalPath(folder);
  return existsSync(path) && readFileSync(path, "utf8") === approvalText(folder, entries);
}

export function approve(folder: string, entries: AutoStart[]): void {
  mkdirSync(ownPath("approvals"), { recursive: true, mode: 0o700 });
  writeFileSync(approvalPath(folder), approvalText(folder, entries), { mode: 0o600 });
}

export function describeAutoStart(entries: AutoStart[]): string {
  const lines = entries.flatMap(({ command, ...options }) => [
    `$ ${visible(command)}`,
    ...Object.entries(options).map(([name, value]) => `    ${name}: ${visible(String(value))}`),
  ]);
  return lines.join("\n");
}

function approvalPath(folder: string): string {
  return ownPath("approvals", `${createHash("sha256").update(realpathSync(folder)).digest("hex")}.json`);
}

function approvalText(folder: string, entries: AutoStart[]): string {
  const autoStart = entries.map(({ command, match, prompt, description, cwd, keep }) => ({
    command,
    match,
    prompt,
    description,
    cwd,
    keep,
  }));
  return `${JSON.stringify({ version: FORMAT_VERSION, folder: realpathSync(folder), autoStart })}\n`;
}
