import { quote } from "../system/errors.ts";

/** A line with a comment: a `#` that starts a word outside quotes. */
const COMMENTED = /^((?:[^'"\\]|\\.|'[^']*'|"[^"]*")*?)(?<!\S)#.*$/;

/** Returns a command that can be run in the background, or throws. `name` is what a refusal calls it. */
export function checkCommand(name: string, command: string | undefined): string {
  if (!command?.trim()) throw new Error(`${name} is missing. Give the shell command to run.`);
  if (command.includes("\0")) throw new Error(`${name} holds a NUL character, which no shell can take. Remove it.`);
  const code = command
    .slice(-2000)
    .split("\n")
    .map((line) => line.replace(COMMENTED, "$1"));
  if (/(?<![\\&])&(\s*disown)?[\s;]*$/.test(code.join("\n"))) {
    throw new Error(`${name} ${quote(command)} ends in "&", but it runs in the background already. Remove the "&".`);
  }
  return command;
}
