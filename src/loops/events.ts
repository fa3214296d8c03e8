/** Pi's own events, which are not on `pi.events`. */
export const LIFECYCLE_EVENTS = [
  "tool_execution_start",
  "tool_execution_end",
  "turn_end",
  "agent_end",
  "agent_settled",
  "session_compact",
  "model_select",
] as const;

export function isLifecycleEvent(name: string | undefined): boolean {
  return LIFECYCLE_EVENTS.some((each) => each === name);
}

/** The glob of a `file:` event. */
export function globOf(name: string | undefined): string | undefined {
  return name?.startsWith("file:") ? name.slice("file:".length) : undefined;
}
