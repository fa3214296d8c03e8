import type { Socket } from "node:net";
import { type BirpcReturn, createBirpc } from "birpc";
import { debug } from "../system/debug.ts";
import { messageOf } from "../system/errors.ts";

const LONGEST_REQUEST = 4 * 1024 * 1024;

export interface WireOptions<Theirs> {
  /** Their functions that give no answer. */
  messages?: (keyof Theirs)[];
  /** The side that serves limits what it reads, and the side that asks limits what it writes. */
  role: "server" | "client";
}

/** Calls in both directions over a socket, as lines of JSON. Anything else on it closes the connection. */
export function wire<Theirs extends object>(
  socket: Socket,
  ours: object,
  options: WireOptions<Theirs>,
): BirpcReturn<Theirs, object> {
  const rpc = createBirpc<Theirs, object>(Object.assign(Object.create(null), ours), {
    timeout: -1,
    eventNames: options.messages,
    serialize(message) {
      // JSON would turn an argument that is left out into null.
      const args = message.a?.slice(0, message.a.findLastIndex((each: unknown) => each !== undefined) + 1);
      const line = JSON.stringify({ ...message, a: args, e: message.e && messageOf(message.e) });
      if (options.role === "server" || line.length <= LONGEST_REQUEST) return line;
      throw new Error(`The request is ${line.length} bytes long, and the limit for each text is 64 KB. Send less.`);
    },
    deserialize(line) {
      const message = JSON.parse(line);
      if (message.t !== "s" && typeof message.m !== "string") throw new Error("not a call");
      return { ...message, e: message.e && new Error(message.e) };
    },
    post: (line) => socket.writable && socket.write(`${line}\n`),
    on(receive) {
      let rest = "";
      socket.setEncoding("utf8").on("data", (text: string) => {
        const lines = text.split("\n");
        lines[0] = rest + lines[0];
        rest = lines.pop() ?? "";
        for (const line of lines) Promise.resolve(receive(line)).catch((error) => socket.destroy(error));
        if (options.role === "server" && rest.length > LONGEST_REQUEST) socket.destroy(new Error("a line is too long"));
      });
    },
  });
  socket.on("error", (error) => debug("connection", error));
  socket.on("close", () => {
    const cause = socket.errored instanceof EngineGone ? socket.errored : new EngineGone();
    rpc.$rejectPendingCalls(({ reject }) => reject(cause));
  });
  return rpc;
}

export class EngineGone extends Error {
  constructor(fate = "has stopped, or its Pi session has closed") {
    super(`The pi-monitors engine ${fate}. Try again.`);
  }
}
