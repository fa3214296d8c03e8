import type { AutocompleteItem } from "@mariozechner/pi-tui";

/** The items that would add to what is typed. Once that is whole there are none, so that Enter runs the command. */
export function unfinished(items: AutocompleteItem[], typed: string): AutocompleteItem[] | null {
  const start = typed.toLowerCase();
  const open = items.filter(({ value }) => value.startsWith(start));
  return open.length === 0 || open.some(({ value }) => value.trim() === start.trim()) ? null : open;
}
