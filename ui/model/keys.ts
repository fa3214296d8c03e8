export interface Key {
  /** A character as typed, or a name: `up`, `pagedown`, `enter`, `escape`, `ctrl+c`, `wheelup`… */
  name: string;
  /** The key is being held, as far as the terminal tells. */
  isRepeat?: boolean;
}

const CONTROL_NAMES: Record<string, string> = {
  "\r": "enter",
  "\n": "enter",
  "\t": "tab",
  "\x7f": "backspace",
  "\x03": "ctrl+c",
};

/** Fast typing comes as one piece of text. */
export function keysOf(text: string): Key[] {
  return Array.from(text, (character) => ({ name: CONTROL_NAMES[character] ?? character }));
}

export function isCharacter(name: string): boolean {
  return /^[^\p{Cc}]$/u.test(name);
}
