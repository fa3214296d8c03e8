import { once } from "node:events";
import { TYPED, textOf } from "./model.js";
import { Watched } from "./signals.js";

/** Drives a Pi process in RPC mode. */
export class RpcPi extends Watched {
  events = [];
  stderr = "";
  /** Returns the fields of the answer to a dialog. */
  onDialog = () => ({ cancelled: true });
  #serial = 0;

  constructor(child, model) {
    super();
    Object.assign(this, { child, model, pid: child.pid, exited: once(child, "exit") });
    child.stderr.on("data", (text) => this.#complain(text));
    child.stdin.on("error", (error) => this.#complain(error));
    // Not readline, which also ends a line at U+2028.
    let unfinished = "";
    child.stdout.setEncoding("utf8").on("data", (text) => {
      const lines = `${unfinished}${text}`.split("\n");
      unfinished = lines.pop();
      for (const line of lines) this.#receive(JSON.parse(line));
    });
  }

  get notifications() {
    return this.events.filter(({ method }) => method === "notify").map(({ message }) => message);
  }

  /** Our part of the footer, as it is now. */
  get footer() {
    return this.events.findLast(({ method }) => method === "setStatus")?.statusText ?? "";
  }

  showsInFooter(pattern) {
    return this.until(
      () => pattern.test(this.footer),
      () => `${pattern} in the footer: ${this.footer}\n${this.notifications}`,
    );
  }

  notification(pattern) {
    return this.until(
      () => this.notifications.find((each) => pattern.test(each)),
      () => `${pattern} among ${this.notifications}`,
    );
  }

  /** The first event from now on that fits. */
  next(fits, ms) {
    let from = this.events.length;
    const look = () => {
      const fresh = this.events.slice(from);
      from = this.events.length;
      return fresh.find(fits);
    };
    return this.until(look, () => `${fits}\n${this.stderr}`, ms);
  }

  settled() {
    return this.next(({ type }) => type === "agent_settled");
  }

  request(type, fields, ms) {
    const id = `r${++this.#serial}`;
    const answer = this.next((event) => event.type === "response" && event.id === id, ms);
    this.#write({ type, id, ...fields });
    return answer;
  }

  command(message) {
    return this.request("prompt", { message });
  }

  /** Types a prompt, which the model answers with `replies`. Resolves once Pi has taken it. */
  prompt(...replies) {
    this.model.plan.push(...replies);
    return this.request("prompt", { message: `${TYPED} go`, streamingBehavior: "followUp" });
  }

  /** Has the model call a tool, and resolves at the end of that run. */
  async call(name, args) {
    const ended = this.next(
      ({ type, toolName, parentToolCallId }) => type === "tool_execution_end" && toolName === name && !parentToolCallId,
    );
    await this.prompt({ call: [name, args] });
    const end = await ended;
    const after = this.events.lastIndexOf(end);
    await this.until(() => this.events.findLastIndex(({ type }) => type === "agent_settled") > after);
    return { text: textOf(end.result), details: end.result.details, isError: end.isError, ms: end.durationMs };
  }

  /** The text of a call that must succeed. */
  async use(name, args) {
    const { text, isError } = await this.call(name, args);
    if (isError) throw new Error(`${name} failed: ${text}`);
    return text;
  }

  /** Types a prompt, and resolves with the notes that reach the model with it. */
  async notes() {
    const from = this.model.wakes.length;
    const settled = this.settled();
    await this.prompt();
    await settled;
    return this.model.wakes
      .slice(from)
      .map(({ text }) => text)
      .join("\n");
  }

  async sessionId() {
    return (await this.request("get_state")).data.sessionId;
  }

  async close() {
    this.child.stdin.end();
    await this.exited;
  }

  #receive(event) {
    this.events.push(event);
    if (["confirm", "select", "input"].includes(event.method)) {
      this.#write({ type: "extension_ui_response", id: event.id, ...this.onDialog(event) });
    }
    this.emit("change");
  }

  #write(record) {
    this.child.stdin.write(`${JSON.stringify(record)}\n`);
  }

  #complain(text) {
    this.stderr += text;
  }
}
