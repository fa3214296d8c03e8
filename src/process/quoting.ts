/** Without `=`, which would make a first word an assignment, and without `%`, because fish expands `%self`. */
const PLAIN_WORD = /^[\w@+:,./-]+$/;

/**
 * Spells a word so that bash, dash, zsh and fish all read it unchanged. Only fish gives a backslash a meaning inside
 * single quotes, so backslashes and single quotes are escaped outside them, where all four agree.
 */
export function quoteForShell(word: string): string {
  if (word === "") return "''";
  if (PLAIN_WORD.test(word)) return word;
  return word.replace(/(['\\])|[^'\\]+/g, (part, special) => (special ? `\\${part}` : `'${part}'`));
}
