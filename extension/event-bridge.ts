import { inspect } from "node:util";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { globOf, isLifecycleEvent, type LIFECYCLE_EVENTS } from "../src/loops/events.ts";
import { MAX_TEXT_BYTES } from "../src/state/limits.ts";
import { cutBytes } from "../src/text/text.ts";

interface Surroundings {
  closing: AbortSignal;
  /** Whether the calls nested in this one are only our questions to the guards. */
  isProbe(toolCallId: string | undefined): boolean;
  /** Whether this one of Pi's events should fire a loop now. */
  isAwaited(name: string): boolean;
  emit(name: string, text: string, toolCallId?: string): void;
}

/** Passes Pi's events to the loops that wait for them, and our own to other extensions. */
export class EventBridge {
  private readonly subscriptions = new Map<string, () => void>();
  /** The events of the session's own engine have fired their loops there already. */
  private readonly ours = new WeakSet<object>();

  constructor(
    private readonly pi: ExtensionAPI,
    private readonly world: Surroundings,
  ) {
    pi.on("tool_execution_start", ({ type, toolCallId, parentToolCallId, toolName, args }) => {
      if (!world.isProbe(parentToolCallId)) this.lifecycle(type, { toolName, args }, toolCallId);
    });
    pi.on("tool_execution_end", ({ type, toolCallId, parentToolCallId, toolName, isError, result }) => {
      if (world.isProbe(parentToolCallId)) return;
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
    world.closing.addEventListener("abort", () => this.listenFor([]));
  }

  publish(name: string, payload: object, isFromOwnEngine: boolean): void {
    if (isFromOwnEngine) this.ours.add(payload);
    this.pi.events.emit(name, payload);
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
      this.subscriptions.set(name, this.pi.events.on(name, hear));
    }
  }

  private lifecycle(name: (typeof LIFECYCLE_EVENTS)[number], payload?: object, toolCallId?: string): void {
    if (this.world.isAwaited(name)) this.forward(name, payload, toolCallId);
  }

  private forward(name: string, payload: unknown, toolCallId?: string): void {
    this.world.emit(name, cutBytes(asText(payload), MAX_TEXT_BYTES), toolCallId);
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
