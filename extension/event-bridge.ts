import { inspect } from "node:util";
import { MAX_TEXT_BYTES } from "../src/limits.ts";
import { globOf, isLifecycleEvent, type LIFECYCLE_EVENTS } from "../src/loops/events.ts";
import { cutBytes } from "../src/output/text.ts";
import type { Session } from "./session.ts";

/** Passes Pi's events to the loops that wait for them, and our own to other extensions. */
export class EventBridge {
  private readonly subscriptions = new Map<string, () => void>();
  /** Our own events have fired their loops in the engine already. */
  private readonly ours = new WeakSet<object>();

  constructor(private readonly session: Session) {
    const { pi, permissions } = session;
    pi.on("tool_execution_start", ({ type, toolCallId, parentToolCallId, toolName, args }) => {
      if (!permissions.probe.isAsking(parentToolCallId)) this.lifecycle(type, { toolName, args }, toolCallId);
    });
    pi.on("tool_execution_end", ({ type, toolCallId, parentToolCallId, toolName, isError, result }) => {
      if (permissions.probe.isAsking(parentToolCallId)) return;
      const parts: { text?: string }[] = Array.isArray(result?.content) ? result.content : [];
      this.lifecycle(type, { toolName, isError, result: parts.map(({ text = "" }) => text).join("\n") }, toolCallId);
    });
    pi.on("turn_end", ({ type, turnIndex, outcome }) => this.lifecycle(type, { turnIndex, outcome }));
    pi.on("agent_end", ({ type }) => this.lifecycle(type));
    pi.on("agent_settled", ({ type, aborted }) => this.lifecycle(type, { aborted }));
    pi.on("session_compact", ({ type, reason }) => this.lifecycle(type, { reason }));
    pi.on("model_select", ({ type, model, source }) =>
      this.lifecycle(type, { model: `${model.provider}/${model.id}`, source }),
    );
    session.closing.addEventListener("abort", () => this.listenFor([]));
  }

  publish(name: string, payload: object): void {
    this.ours.add(payload);
    this.session.pi.events.emit(name, payload);
  }

  listenFor(events: string[]): void {
    for (const [name, unsubscribe] of this.subscriptions) {
      if (events.includes(name)) continue;
      unsubscribe();
      this.subscriptions.delete(name);
    }
    for (const name of events) {
      if (this.subscriptions.has(name) || isLifecycleEvent(name) || globOf(name) !== undefined) continue;
      const hear = (payload: unknown): unknown => this.ours.has(payload as object) || this.forward(name, payload);
      this.subscriptions.set(name, this.session.pi.events.on(name, hear));
    }
  }

  private lifecycle(name: (typeof LIFECYCLE_EVENTS)[number], payload?: object, toolCallId?: string): void {
    const { live, delivery } = this.session;
    if (live?.status.events.includes(name) && !delivery.courier.runIsFromLifecycle)
      this.forward(name, payload, toolCallId);
  }

  private forward(name: string, payload: unknown, toolCallId?: string): void {
    const text = cutBytes(asText(payload), MAX_TEXT_BYTES);
    const { session } = this;
    session.inBackground(
      session.live?.client.call.emit(name, text, toolCallId) ??
        session.engine().then(({ call }) => call.emit(name, text, toolCallId)),
    );
  }
}

function asText(payload: unknown): string {
  try {
    return typeof payload === "string" ? payload : (JSON.stringify(payload) ?? "");
  } catch {
    // A cycle or a BigInt, which JSON cannot hold.
    return inspect(payload, { depth: 4 });
  }
}
