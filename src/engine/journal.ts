// What must outlast an engine, as lines of JSON. Each line holds all that changed in one step, so a line that a crash
// has torn loses that step and no part of any other. It is a stored format.
import { closeSync, constants, openSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { journalPath } from "../protocol/boot.ts";
import { debug } from "../system/debug.ts";
import { hasCode } from "../system/errors.ts";
import { replaceFile, textIn } from "../system/files.ts";
import { restoreFolder } from "../system/private-folder.ts";

const VERSION = 1;
/** It is written anew once it is this much longer than twice what it holds. */
const SLACK_LENGTH = 1024 * 1024;

export class Journal {
  private readonly path: string;
  /** Each key's value, as JSON. */
  private readonly values = new Map<string, string>();
  private readonly edited = new Map<string, () => unknown>();
  /** Absent while the file may lack something, or end in half a line. */
  private length: number | undefined;

  constructor(folder: string) {
    this.path = journalPath(folder);
  }

  /** What the last engine here has left. It all stays until it is edited. */
  read(): Map<string, unknown> {
    const entries = new Map<string, unknown>();
    for (const line of (textIn(this.path) ?? "").split("\n")) {
      for (const [key, value] of Object.entries(stepIn(line))) {
        if (value === null) entries.delete(key);
        else entries.set(key, value);
      }
    }
    for (const [key, value] of entries) this.values.set(key, JSON.stringify(value));
    return entries;
  }

  /** `current` is asked at the next flush. Nothing from it removes the key. */
  edit(key: string, current: () => unknown): void {
    this.edited.set(key, current);
  }

  /** If the disk fails, the engine carries on from memory, and the next flush writes everything. */
  flush(): void {
    const step = this.takeStep();
    if (step.length === 0 && this.length !== undefined) return;
    try {
      if (!this.append(step)) this.rewrite();
    } catch (error) {
      debug("the journal could not be written", error);
    }
  }

  private takeStep(): [string, string][] {
    const step: [string, string][] = [];
    for (const [key, current] of this.edited) {
      const json = JSON.stringify(current() ?? null);
      if (json === (this.values.get(key) ?? "null")) continue;
      step.push([key, json]);
      if (json === "null") this.values.delete(key);
      else this.values.set(key, json);
    }
    this.edited.clear();
    return step;
  }

  /** Returns false if the file has to be written anew instead. */
  private append(step: [string, string][]): boolean {
    const { length } = this;
    this.length = undefined;
    const heldLength = this.values.values().reduce((sum, json) => sum + json.length, 0);
    if (length === undefined || length > 2 * heldLength + SLACK_LENGTH) return false;
    const line = lineOf(step);
    let descriptor: number | undefined;
    try {
      descriptor = openSync(this.path, constants.O_WRONLY | constants.O_APPEND);
      writeFileSync(descriptor, line);
    } catch (error) {
      if (hasCode(error, "ENOENT")) return false;
      throw error;
    } finally {
      if (descriptor !== undefined) closeSync(descriptor);
    }
    this.length = length + line.length;
    return true;
  }

  private rewrite(): void {
    const text = [...this.values].map((entry) => lineOf([entry])).join("");
    restoreFolder(dirname(this.path));
    replaceFile(this.path, text);
    this.length = text.length;
  }
}

function lineOf(step: [string, string][]): string {
  const members = step.map(([key, json]) => `${JSON.stringify(key)}:${json}`);
  return `{"version":${VERSION},"set":{${members.join()}}}\n`;
}

function stepIn(line: string): object {
  try {
    const step = line === "" ? undefined : JSON.parse(line);
    return (step?.version === VERSION && typeof step.set === "object" && step.set) || {};
  } catch (error) {
    debug("a line of the journal is torn", error);
    return {};
  }
}
