import { once } from "node:events";
import { createServer } from "node:net";
import { Watched } from "./signals.js";

/** Herdr's socket as its protocol describes it, with one pane: one request for each connection, and no first state. */
export class FakeHerdr extends Watched {
  pane = { pane_id: "w1:p1", tab_id: "w1:t1", workspace_id: "w1", agent_status: "idle" };
  requests = [];
  /** The pane that each subscribed connection asked for. */
  subscribers = new Map();
  server = createServer((socket) => {
    socket.on("error", () => socket.destroy());
    socket.on("close", () => this.subscribers.delete(socket) && this.emit("change"));
    socket.once("data", (line) => {
      socket.on("data", () => socket.destroy());
      this.#answer(socket, JSON.parse(line));
    });
  });

  async listen(path) {
    await once(this.server.listen(path), "listening");
    return this;
  }

  setStatus(agent_status) {
    const { pane_id, workspace_id } = Object.assign(this.pane, { agent_status });
    this.send({ event: "pane.agent_status_changed", data: { pane_id, workspace_id, agent_status } }, pane_id);
  }

  announce(type, data) {
    this.send({ event: type, data: { type, ...data } });
  }

  send(message, onlyTo) {
    for (const [socket, paneId] of this.subscribers)
      if (paneId === (onlyTo ?? paneId)) socket.write(`${JSON.stringify(message)}\n`);
  }

  #answer(socket, request) {
    const { id, method, params } = request;
    const asked = params.pane_id ?? params.subscriptions[0].pane_id;
    const reply = (fields) => `${JSON.stringify({ id, unknown: true, ...fields })}\n`;
    this.requests.push(request);
    if (!this.pane || ![this.pane.pane_id, "alias"].includes(asked)) {
      socket.end(reply({ id: "another", error: { code: "pane_not_found", message: `pane ${asked} not found` } }));
    } else if (method === "pane.get") socket.end(reply({ result: { type: "pane_info", pane: this.pane } }));
    else {
      this.subscribers.set(socket, this.pane.pane_id);
      socket.write(reply({ result: { type: "subscription_started" } }));
    }
    this.emit("change");
  }
}
