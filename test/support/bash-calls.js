import { textOf } from "./model.js";

/** Has the model make bash calls at once, and resolves when each has printed `cue`. `results` resolves at the run's end. */
export async function startCalls(pi, inputs, cue = "begun") {
  const from = pi.events.length;
  const eventsOf = (wanted) => pi.events.slice(from).filter((each) => each.type === wanted && !each.parentToolCallId);
  const settled = pi.settled();
  await pi.prompt({ calls: inputs.map((input) => ["bash", input]) });
  const printed = () => eventsOf("tool_execution_update").filter((each) => textOf(each.partialResult).includes(cue));
  await pi.until(() => new Set(printed().map(({ toolCallId }) => toolCallId)).size === inputs.length);
  const results = settled.then(() =>
    eventsOf("tool_execution_start").map(({ toolCallId }) => {
      const { result, isError } = eventsOf("tool_execution_end").find((end) => end.toolCallId === toolCallId);
      return { text: textOf(result), isError };
    }),
  );
  return { results };
}

/** Moves a call once it has printed `cue`, and resolves with its result and its monitor's id. */
export async function moveCall(pi, input, cue) {
  const { results } = await startCalls(pi, [input], cue);
  await pi.command("/monitors background");
  const [{ text }] = await results;
  const id = /has not finished.*monitor #(\d+)/.exec(text)?.[1];
  if (!id) throw new Error(`The call has not moved: ${text}`);
  return { text, id };
}
