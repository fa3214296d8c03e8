import { once } from "node:events";
import { createServer } from "node:net";
import { onTestFinished } from "vitest";

/** Shell text for a server that prints `port N` once it listens. Port 0 takes any that is free. */
export const serve = (port = 0, host = "127.0.0.1") =>
  `'${process.execPath}' -e 'const s = net.createServer().listen(${port}, "${host}", () => console.log("port " + s.address().port))'`;

/** The ports that such servers have printed, in rising order. */
export const portsIn = (text) =>
  [...text.matchAll(/^port (\d+)$/gm)].map((match) => Number(match[1])).sort((a, b) => a - b);

/** Listens in this process, until the end of the test at the latest. */
export async function listen(port = 0, host = "127.0.0.1") {
  const server = createServer().listen(port, host);
  await once(server, "listening");
  onTestFinished(() => void server.close());
  return server;
}

export async function freePort() {
  const server = await listen();
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}
