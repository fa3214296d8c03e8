import { once } from "node:events";
import { closeSync, readSync } from "node:fs";
import { connect, createServer, type Socket, type SocketConstructorOpts } from "node:net";
import { join } from "node:path";
import { ReadStream } from "node:tty";
import { hasCode } from "../system/errors.ts";
import { OUT_OF_DESCRIPTORS } from "./descriptors.ts";
import { nativePty } from "./pty.ts";
import { shareTurn } from "./turns.ts";

/** Takes bytes that are valid only during the call. */
export type Consumer = (chunk: Buffer) => void;

/** One way for a command's output to reach us. */
export interface Channel {
  /** What the child gets. */
  childEnd: Socket | number;
  /** Gives up our copy of `childEnd`, so that the channel can end. */
  handedOver(): void;
  reader: Socket;
}

export interface Terminal extends Channel {
  childEnd: number;
  master: number;
  path: string;
}

/** Every channel reads into this, so a flood allocates nothing. It is larger than any kernel buffer behind it. */
const shared = Buffer.allocUnsafeSlow(512 * 1024);
/** libuv asks for 64 KB for the pipes of `spawn`, and Linux doubles what is asked for. */
const ROOM_OF_SPAWN_BYTES = 128 * 1024;
const TERMINAL_BATCH_BYTES = 128 * 1024;

/** The open pseudo-terminals' masters. Nothing can mark them close-on-exec, so each spawn has to mask them. */
export const openMasters = new Set<number>();

let pairs = 0;
let isRoomy: boolean | undefined;

/**
 * Whether our own pipes hold as much as those of `spawn`. On macOS they hold 8 KB, and a Node program that exits at once
 * loses whatever did not fit. Nothing in Node asks for the size of a socket's buffer, so one is filled.
 */
export async function areOwnPipesRoomy(folder: string): Promise<boolean> {
  if (isRoomy !== undefined) return isRoomy;
  const { reader, childEnd } = await openPipe(folder, () => {});
  childEnd.write(shared.subarray(0, ROOM_OF_SPAWN_BYTES));
  isRoomy = childEnd.writableLength === 0;
  childEnd.destroy();
  reader.destroy();
  return isRoomy;
}

/** A socket pair, as `spawn` would make itself. But that one allocates for each read, which a flood turns into 50 MB. */
export async function openPipe(folder: string, consume: Consumer): Promise<Channel & { childEnd: Socket }> {
  const path = join(folder, `p${(pairs++).toString(36)}`);
  const server = createServer({ pauseOnConnect: true });
  let reader: Socket | undefined;
  try {
    await once(server.listen(path), "listening");
    reader = connectReader(path, consume);
    // With no descriptor to accept it with, libuv drops a connection and tells the server nothing.
    const dropped = once(reader, "end").then(() => Promise.reject(new Error(OUT_OF_DESCRIPTORS)));
    const [childEnd] = await Promise.race([once(server, "connection"), dropped]);
    return { reader, childEnd, handedOver: () => childEnd.destroy() };
  } catch (error) {
    reader?.destroy();
    throw error;
  } finally {
    server.close();
  }
}

export function connectReader(path: string, consume: Consumer): Socket {
  const reader: Socket = connect({
    path,
    onread: { buffer: shared, callback: (size) => deliver(reader, consume, size) },
  });
  return reader;
}

export function openTerminal(columns: number, rows: number, consume: Consumer): Terminal {
  const { master, slave, pty: path } = nativePty().open(columns, rows);
  const onread = { buffer: shared, callback: (size: number) => deliver(reader, consume, readMore(master, size)) };
  const reader: Socket = new ReadStream(master, { onread } as SocketConstructorOpts);
  openMasters.add(master);
  reader.once("close", () => openMasters.delete(master)).resume();
  return { reader, master, path, childEnd: slave, handedOver: () => closeSync(slave) };
}

function deliver(reader: Socket, consume: Consumer, size: number): true {
  consume(shared.subarray(0, size));
  shareTurn(reader, size);
  return true;
}

/** A terminal gives 4 KB at a time, and libuv takes a short read at hang-up for the end. So all that waits is read now. */
function readMore(master: number, size: number): number {
  let total = size;
  try {
    for (let read = size; read > 0 && total < TERMINAL_BATCH_BYTES; total += read) {
      read = readSync(master, shared, total, shared.length - total, null);
    }
  } catch (error) {
    if (!hasCode(error, "EAGAIN", "EIO")) throw error;
  }
  return total;
}
