// Pi's transcript holds the changes to the tools, and a provider is sent them in the order in which they were added.
// So tools that were taken away come back behind the others, and the provider's prompt cache no longer fits.
import type { MessageEndEvent, SessionEntry } from "@earendil-works/pi-coding-agent";

type SystemMessage = Extract<MessageEndEvent["message"], { role: "system" }>;
type Declaration = NonNullable<SystemMessage["toolsAdded"]>[number];

/** The same message, but removing and adding every tool so that they stand in `order`. Undefined if they do already. */
export function withToolsInOrder(
  message: SystemMessage,
  branch: SessionEntry[],
  order: string[],
): SystemMessage | undefined {
  const earlier = branch.flatMap((entry) =>
    entry.type === "message" && entry.message.role === "system" ? entry.message : [],
  );
  const declared = toolsAfter([...earlier, message]);
  const placeOf = ({ name }: Declaration): number => (order.includes(name) ? order.indexOf(name) : order.length);
  const sorted = declared.toSorted((a, b) => placeOf(a) - placeOf(b));
  if (sorted.every((tool, index) => tool === declared[index])) return undefined;
  return { ...message, toolsRemoved: toolsAfter(earlier).map(({ name }) => ({ name })), toolsAdded: sorted };
}

function toolsAfter(messages: SystemMessage[]): Declaration[] {
  const byName = new Map<string, Declaration>();
  for (const { toolsRemoved = [], toolsAdded = [] } of messages) {
    for (const { name } of toolsRemoved) byName.delete(name);
    for (const tool of toolsAdded) byName.set(tool.name, tool);
  }
  return [...byName.values()];
}
