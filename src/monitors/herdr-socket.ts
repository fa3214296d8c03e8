import { connect, type Socket } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { debug } from "../system/debug.ts";
import { SECOND } from "../time/duration.ts";

const ANSWER_MS = 5 * SECOND;

export interface Pane {
  pane_id: string;
  agent_status?: string;
}

/** Any line from Herdr: an answer, an error or an event. */
export interface HerdrMessage {
  result?: { pane?: Pane };
  error?: { code?: string; message?: string };
  event?: string;
  data?: Partial<Pane> & { previous_pane_id?: string; pane?: Pane };
}

export function herdrSocketPath(env: Record<string, string | undefined>): string {
  if (env.HERDR_SOCKET_PATH) return env.HERDR_SOCKET_PATH;
  const config = join(env.XDG_CONFIG_HOME || join(homedir(), ".config"), "herdr");
  const session = env.HERDR_SESSION && env.HERDR_SESSION !== "default" ? ["sessions", env.HERDR_SESSION] : [];
  return join(config, ...session, "herdr.sock");
}

/**
 * Makes a request on a connection of its own, as Herdr demands, and resolves with the answer; an error from Herdr
 * rejects with its `code`. With `onMessage` the connection stays open for events, and the caller closes it.
 */
export function askHerdr(
  path: string,
  request: { method: string; params: object },
  onMessage?: (message: HerdrMessage) => void,
): Promise<{ socket: Socket; pane?: Pane }> {
  return new Promise((resolve, reject) => {
    const socket = connect(path).setTimeout(ANSWER_MS, () => socket.destroy(new Error("Herdr did not answer")));
    let isAnswered = false;
    socket.on("error", reject).on("close", () => reject(new Error("Herdr closed the connection")));
    socket.write(`${JSON.stringify({ id: "pi-monitors", ...request })}\n`);
    createInterface(socket)
      .on("error", reject)
      .on("line", (line) => {
        const message = parse(line);
        if (isAnswered || !(message.result || message.error)) return onMessage?.(message);
        isAnswered = true;
        socket.setTimeout(0);
        if (message.error) reject(Object.assign(new Error(message.error.message), { code: message.error.code }));
        else resolve({ socket, pane: message.result?.pane });
        if (message.error || !onMessage) socket.destroy();
      });
  });
}

function parse(line: string): HerdrMessage {
  try {
    return JSON.parse(line) ?? {};
  } catch (error) {
    debug("Herdr sent a line that is not JSON", error);
    return {};
  }
}
