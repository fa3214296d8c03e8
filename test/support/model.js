import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { Watched } from "./signals.js";

/** Starts the prompts that a test types, so that they can be told from wakes. */
export const TYPED = "typed:";

export const textOf = ({ content }) =>
  Array.isArray(content) ? content.map(({ text }) => text ?? "").join("") : (content ?? "");

/**
 * A chat-completions server on loopback that gives planned replies. A reply is `{ call: [name, args] }`, `{ calls }` for
 * several at once, `{ say }` or `{ fail: status }`, and is held back until its `after` promise, if it has one, resolves.
 */
export class ScriptedModel extends Watched {
  requests = [];
  wakes = [];
  plan = [];
  /** Returns the replies to a wake. */
  onWake = () => [];
  /** Off for a long run, which would otherwise hold every conversation in full. */
  keepsRequests = true;
  #calls = 0;
  #server = createServer((request, response) =>
    this.#answer(request, response).catch((error) => response.destroy(error)),
  );

  async listen() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${this.#server.address().port}/v1`;
  }

  close() {
    this.#server.close().closeAllConnections();
  }

  wakesWith(pattern) {
    return this.wakes.filter(({ text }) => pattern.test(text));
  }

  wake(pattern, ms) {
    const heard = () => this.wakes.map(({ text }) => text.slice(0, 600)).join("\n---\n");
    return this.until(
      () => this.wakesWith(pattern)[0],
      () => `a wake with ${pattern}, among:\n${heard()}`,
      ms,
    );
  }

  get toolNames() {
    return this.requests
      .at(-1)
      .tools.map((tool) => tool.function.name)
      .sort();
  }

  async #answer(request, response) {
    const body = await json(request);
    const at = performance.timeOrigin + performance.now();
    if (!this.keepsRequests) this.requests.length = 0;
    this.requests.push(body);
    const unanswered = body.messages.slice(body.messages.findLastIndex(({ role }) => role === "assistant") + 1);
    for (const text of unanswered.filter(({ role }) => role === "user").map(textOf)) {
      if (text.startsWith(TYPED)) continue;
      this.wakes.push({ at, text });
      this.plan.push(...this.onWake(text));
    }
    const { call, calls = call && [call], say = "done", fail, after } = this.plan.shift() ?? {};
    this.emit("change");
    await after;
    if (fail) return response.writeHead(fail).end(JSON.stringify({ error: { message: "planned failure" } }));
    const tools = calls?.map(([name, args], index) => ({
      index,
      id: `c${++this.#calls}`,
      type: "function",
      function: { name, arguments: JSON.stringify(args ?? {}) },
    }));
    const choice = {
      index: 0,
      delta: tools ? { tool_calls: tools } : { content: say },
      finish_reason: tools ? "tool_calls" : "stop",
    };
    const chunk = { choices: [choice], usage: { prompt_tokens: 900, completion_tokens: 100 } };
    response
      .writeHead(200, { "content-type": "text/event-stream" })
      .end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
  }
}
