import type { MonitorSpec } from "../monitors/spec.ts";

const AUTHORS = { user: "the user", agent: "the agent", script: "a script" };

/** A prompt with who wrote it, where that is known, since the user's own words outrank the agent's. */
export function promptLine(label: string, author: keyof typeof AUTHORS | undefined, prompt: string): string {
  return author === undefined ? `${label}: ${prompt}` : `${label} (written by ${AUTHORS[author]}): ${prompt}`;
}

export function monitorPrompts(prompts: string[], startedBy: MonitorSpec["startedBy"]): string[] {
  return prompts.map((prompt) => promptLine("Prompt", startedBy ?? "agent", prompt));
}
