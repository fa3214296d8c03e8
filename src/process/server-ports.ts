import { stripVTControlCharacters } from "node:util";
import { withoutDebuggerPorts } from "./debugger-ports.ts";
import { isEphemeralPort } from "./ephemeral-ports.ts";
import { portsOf } from "./ports.ts";

/** How Node, Deno and the JVM announce a debugger, also one that the program has opened by itself. */
const DEBUGGER_ANNOUNCEMENT =
  /(?:Debugger listening on ws:\/\/\S+?:|transport dt_socket at address: )(\d+)(?![\d:\]])/g;

/**
 * The ports on which the command whose shell is `leader` serves others. A test suite takes any free port and keeps it
 * to itself, whereas a server has a fixed port, or prints in its `output` which one it got.
 */
export async function serverPortsOf(leader: number, output: string): Promise<number[]> {
  const ports = (await portsOf([leader])).get(leader) ?? [];
  if (ports.length === 0) return [];
  const text = stripVTControlCharacters(output);
  const announced = announcedDebuggerPorts(text);
  const known = ports.filter((port) => !announced.includes(port) && (!isEphemeralPort(port) || hasNumber(text, port)));
  return withoutDebuggerPorts(known, leader);
}

export function announcedDebuggerPorts(output: string): number[] {
  return [...output.matchAll(DEBUGGER_ANNOUNCEMENT)].map(([, port]) => Number(port));
}

/** The same digits within a word, a longer number or a decimal fraction do not count. */
function hasNumber(text: string, number: number): boolean {
  return new RegExp(`(?<!\\w|\\d\\.)${number}(?!\\w|\\.\\d)`).test(text);
}
