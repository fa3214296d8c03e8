import { readFileSync, statSync } from "node:fs";
import { type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { Pattern } from "../output/pattern.ts";
import { checkCommand } from "../process/check-command.ts";
import { messageOf, quote } from "../system/errors.ts";
import { settingsPath } from "../system/paths.ts";

const LARGEST_FILE_BYTES = 1024 * 1024;
const FIELDS = ["command", "match", "prompt", "description", "cwd"] as const;

export type AutoStart = { command: string; keep?: true } & Partial<Record<(typeof FIELDS)[number], string>>;

/** The watchers that a project asks for. Throws, naming the place, if its file is broken in any way. */
export function readAutoStart(folder: string): AutoStart[] {
  const path = settingsPath(folder);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return [];
  if (!stats.isFile() || stats.size > LARGEST_FILE_BYTES)
    throw new Error(`${path} must be a plain file of 1 MB at most.`);
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    throw error instanceof TypeError ? new Error(`${path} is not UTF-8 text. Save it as UTF-8.`) : error;
  }
  return new SettingsReader(path, text).read();
}

class SettingsReader {
  constructor(
    private readonly path: string,
    private readonly text: string,
  ) {}

  read(): AutoStart[] {
    const errors: ParseError[] = [];
    const root = parseTree(this.text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    const [error] = errors;
    if (error)
      this.refuse(
        error,
        `this is not JSON (${printParseErrorCode(error.error)
          .replace(/\B[A-Z]/g, " $&")
          .toLowerCase()})`,
      );
    const list = root && this.fields(root, ["autoStart"]).get("autoStart");
    if (!list) return [];
    if (list.type !== "array") this.refuse(list, '"autoStart" must be a list, such as ["python3 watch_bugs.py"]');
    return (list.children ?? []).map((entry) => this.entry(entry));
  }

  private entry(node: Node): AutoStart {
    const fields = node.type === "string" ? new Map([["command", node]]) : this.fields(node, [...FIELDS, "keep"]);
    const entry: Partial<AutoStart> = {};
    for (const name of FIELDS) {
      const field = fields.get(name);
      if (field && field.type !== "string") this.refuse(field, `"${name}" must be text in quotes`);
      if (field?.value.trim()) entry[name] = name === "match" ? field.value : field.value.trim();
    }
    const keep = fields.get("keep");
    if (keep && keep.type !== "boolean") this.refuse(keep, '"keep" must be true or false, without quotes');
    if (keep?.value) entry.keep = true;
    const { command, match } = entry;
    try {
      if (command !== undefined) checkCommand("command", command);
      if (match !== undefined) new Pattern(match);
    } catch (error) {
      this.refuse(node, messageOf(error).replace(/\.$/, ""));
    }
    return command === undefined ? this.refuse(node, "this entry has no command") : { ...entry, command };
  }

  /** An object's values by their proper names, however those are capitalised or spaced. Null is as good as absent. */
  private fields(node: Node, names: readonly string[]): Map<string, Node> {
    const expected = names.map((name) => `"${name}"`).join(", ");
    if (node.type !== "object") this.refuse(node, `an object with ${expected} is expected here`);
    const fields = new Map<string, Node>();
    for (const [key, value] of (node.children ?? []).map(({ children = [] }) => children)) {
      if (!key || !value || key.value === "$schema") continue;
      const name = names.find((each) => each.toLowerCase() === key.value.trim().toLowerCase());
      if (name === undefined) this.refuse(key, `unknown key ${quote(key.value)}; the keys here are ${expected}`);
      if (fields.has(name)) this.refuse(key, `"${name}" is given twice`);
      if (value.type !== "null") fields.set(name, value);
    }
    return fields;
  }

  private refuse({ offset }: { offset: number }, problem: string): never {
    const lines = this.text.slice(0, offset).split(/\r\n|[\r\n]/);
    throw new Error(
      `${this.path}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}: ${problem}. Nothing from this file is started.`,
    );
  }
}
