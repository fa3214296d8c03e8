import { lineAt } from "./lines.ts";
import { FRAME } from "./rules.ts";

const KEPT_AT_EACH_END = 8;
const GAP = /^\[… \d+ lines? left out …\]$/;

export function gapLine(count: number): string {
  return `[… ${count} ${count === 1 ? "line" : "lines"} left out …]`;
}

export function isGapLine(line: string): boolean {
  return GAP.test(line);
}

/** Takes the middle out of each long stack, so that what stands between two stacks, such as a cause, is not crowded out. */
export function shortenStacks<Item>(
  items: Item[],
  textOf: (item: Item) => string,
  gap: (line: string) => Item,
): Item[] {
  const result: Item[] = [];
  let stack: Item[] = [];
  const endStack = (): void => {
    const excess = stack.length - 2 * KEPT_AT_EACH_END;
    if (excess > 1) stack.splice(KEPT_AT_EACH_END, excess, gap(gapLine(excess)));
    result.push(...stack);
    stack = [];
  };
  for (const item of items) {
    const { body, indent } = lineAt(textOf(item), 0);
    if (FRAME.test(body) || (stack.length > 0 && indent > 0)) {
      stack.push(item);
    } else {
      endStack();
      result.push(item);
    }
  }
  endStack();
  return result;
}
