// Tells a debugger's port from a server's by how its process was started. No port is connected to, since some
// debuggers accept only one connection.
import { type CommandLine, commandLinesOf } from "./command-lines.ts";
import { isEphemeralPort } from "./ephemeral-ports.ts";
import { system } from "./system.ts";
import { membersOf, processTable } from "./table.ts";

const NODE_INSPECTOR_PORT = 9229;
const BUN_INSPECTOR_PORT = 6499;
const ANY_FREE_PORT = 0;

/** The port that a process's debugger was told to take, or `all` if the process is nothing but a debugger. */
type DebuggerPort = number | "all";

/** Those of a command's `ports` that are not a debugger's. `leaderPid` is the command's shell. */
export async function withoutDebuggerPorts(ports: number[], leaderPid: number): Promise<number[]> {
  if (ports.length === 0) return ports;
  const members = membersOf(await processTable(), leaderPid);
  const listeners = await system.listeners(members.map(({ pid }) => pid));
  const listenersByPid = Map.groupBy(listeners, ({ pid }) => pid as number);
  const debuggerPorts = (await commandLinesOf([...listenersByPid.keys()])).flatMap((commandLine) => {
    const ownPorts = new Set(listenersByPid.get(commandLine.pid)?.map(({ port }) => port));
    return debuggerPortsAmong([...ownPorts], commandLine);
  });
  return ports.filter((port) => !debuggerPorts.includes(port));
}

/** Those of one process's `ports` that are its debugger's. */
export function debuggerPortsAmong(ports: number[], commandLine: CommandLine): number[] {
  const wanted =
    inspectorPort(commandLine) ??
    jdwpPort(commandLine) ??
    debugpyPort(commandLine) ??
    delvePort(commandLine) ??
    rdbgPort(commandLine);
  if (wanted === "all") return ports;
  if (wanted !== ANY_FREE_PORT) return ports.filter((port) => port === wanted);
  // A debugger listens before its program starts, so a lone ephemeral port is the debugger's. Among several there is
  // no telling which, but then the program does listen too.
  const ephemeral = ports.filter(isEphemeralPort);
  return ephemeral.length === 1 ? ephemeral : [];
}

/** Node, Deno and Bun share these options. The last one that names a port wins. */
function inspectorPort({ program, args, env }: CommandLine): DebuggerPort | undefined {
  const isBun = /^bun/.test(program);
  // Programs in other languages inherit NODE_OPTIONS too, and ignore it.
  const inherited = /^node/i.test(program) ? env.NODE_OPTIONS : undefined;
  const options = `${inherited ?? ""} ${args}`;
  if (!/(?:^|[\s"])--inspect(?:-brk|-wait)?(?:[=\s"]|$)/.test(options)) {
    return isBun && env.BUN_INSPECT ? portIn(env.BUN_INSPECT) : undefined;
  }
  const addresses = options.matchAll(/--(?:inspect(?:-brk|-wait)?=|(?:inspect|debug)-port[= ])([^\s"]+)/g);
  const named = [...addresses].map(([, address]) => portIn(address)).findLast((port) => port !== undefined);
  return named ?? (isBun ? BUN_INSPECTOR_PORT : NODE_INSPECTOR_PORT);
}

function jdwpPort({ program, args, env }: CommandLine): DebuggerPort | undefined {
  const inherited = /^java/.test(program) ? [env.JAVA_TOOL_OPTIONS, env.JDK_JAVA_OPTIONS, env._JAVA_OPTIONS] : [];
  const settings = /(?:^|\s)(?:-agentlib:jdwp=|-Xrunjdwp:)(\S+)/.exec([args, ...inherited].join(" "))?.[1];
  if (!settings?.includes("server=y")) return undefined;
  return portIn(/address=([^,]+)/.exec(settings)?.[1]) ?? ANY_FREE_PORT;
}

/** debugpy listens in a process of its own, its adapter. The program has only a passing port, to hear from that. */
function debugpyPort({ args }: CommandLine): DebuggerPort | undefined {
  return /\bdebugpy[/.]adapter\b/.test(args) ? "all" : undefined;
}

/** Delve runs the program as a child. */
function delvePort({ program }: CommandLine): DebuggerPort | undefined {
  return program === "dlv" ? "all" : undefined;
}

/** rdbg becomes the program, and passes its `--port` on in the environment. */
function rdbgPort({ program, env }: CommandLine): DebuggerPort | undefined {
  return /^ruby/.test(program) ? portIn(env.RUBY_DEBUG_PORT) : undefined;
}

/** The port in `9229`, `[::1]:9229` or `ws://localhost:9229/path`. A host alone has none. */
function portIn(address = ""): number | undefined {
  const digits = /(?:^|:)(\d+)(?:\/|$)/.exec(address)?.[1];
  return digits === undefined ? undefined : Number(digits);
}
