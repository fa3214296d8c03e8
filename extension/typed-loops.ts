import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

/** Tells a loop that the model creates for the user's `/loop` from one of its own: it is the first after that request. */
export class TypedLoops {
  /** Requests that have been sent, and that the model has not got yet. */
  private readonly queued: string[] = [];
  isAwaited = false;

  constructor(pi: ExtensionAPI) {
    pi.on("message_end", ({ message }) => {
      if (message.role !== "user" || this.queued.length === 0) return;
      const { content } = message;
      const text =
        typeof content === "string" ? content : content.map((part) => (part.type === "text" ? part.text : "")).join("");
      const index = this.queued.findIndex((request) => text.includes(request));
      if (index < 0) return;
      this.queued.splice(index, 1);
      this.isAwaited = true;
    });
    pi.on("agent_settled", () => {
      this.isAwaited = false;
    });
  }

  expect(request: string): void {
    this.queued.push(request);
  }
}
