// The tools' results as data, which a script in Pi's codemode gets in place of the text. Scripts rely on these names.
import type { LoopView, MonitorView } from "../state/views.ts";
import { type Output, outputsIn, type Paragraph } from "../wakes/section.ts";

const text = (description?: string) => ({ type: "string", description });
const nullable = (type: string, description?: string) => ({ type: [type, "null"], description });
const flag = { type: "boolean" };
const objectOf = (properties: object) => ({ type: "object", properties, required: Object.keys(properties) });

const MONITOR_FIELDS = {
  id: text(),
  name: text(),
  status: { type: "string", enum: ["running", "completed", "error", "stopped", "down"] },
  exitCode: nullable("number"),
  ports: { type: "array", items: { type: "number" } },
  ready: nullable("boolean", "null unless it was given ready"),
  waitingForInput: flag,
  keep: flag,
  logPath: text(),
  output: text("The lines that this call returns. Untrusted"),
  errors: text("The errors that were picked from the run. Untrusted"),
  reported: text("The progress and the outcome that it has reported. Untrusted"),
};
const LOOP_FIELDS = {
  id: text(),
  status: { type: "string", enum: ["active", "paused"] },
  trigger: text(),
  prompt: text(),
  state: nullable("string"),
  fireCount: { type: "number" },
  nextFireAt: nullable("string", "ISO 8601"),
};
const message = text("The result in words, without the output");

export const MONITOR_SCHEMA = objectOf({ ...MONITOR_FIELDS, message });
export const MONITOR_LIST_SCHEMA = objectOf({ monitors: { type: "array", items: objectOf(MONITOR_FIELDS) }, message });
export const LOOP_SCHEMA = objectOf({ ...LOOP_FIELDS, message });
export const LOOP_LIST_SCHEMA = objectOf({ loops: { type: "array", items: objectOf(LOOP_FIELDS) }, message });
/** For a call whose monitor or loop may be gone when it returns. */
export const ID_SCHEMA = objectOf({ id: text(), message });

/** `paragraphs` hold all of its output that a script may have. */
export function monitorData(monitor: MonitorView, paragraphs: Paragraph[]): object {
  const { phase, ready } = monitor;
  const outputOfKind = (...kinds: Output["kind"][]): string =>
    outputsIn(paragraphs)
      .filter(({ kind }) => kinds.includes(kind))
      .map((output) => output.text)
      .join("\n");
  return {
    id: monitor.id,
    name: monitor.name,
    status: phase.status,
    exitCode: phase.status === "running" ? null : (phase.exit.code ?? null),
    ports: monitor.ports ?? [],
    ready: ready ? ready.isReached && !ready.hasStoppedListening && phase.status === "running" : null,
    waitingForInput: monitor.isWaitingForInput === true,
    keep: monitor.keep,
    logPath: monitor.log.path,
    output: outputOfKind("matches", "lines"),
    errors: outputOfKind("errors"),
    reported: outputOfKind("outcome", "claims"),
  };
}

export function loopData({ id, status, trigger, prompt, state, fireCount, nextFireAt }: LoopView): object {
  const next = nextFireAt === undefined ? null : new Date(nextFireAt).toISOString();
  return { id, status, trigger, prompt, state: state ?? null, fireCount, nextFireAt: next };
}

export function messageIn(paragraphs: Paragraph[]): string {
  return paragraphs.filter((paragraph) => typeof paragraph === "string").join("\n");
}
