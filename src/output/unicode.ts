// The emulator's own table of widths is from Unicode 6, and gives an emoji one column. xterm's addon has a better one.
import type { IUnicodeVersionProvider } from "@xterm/headless";

const FIRST_FORMAT_CHARACTER = 0x600;
/** Skin tones and the halves of a flag are left to the addon, which joins them to their neighbours. */
const WIDE_EMOJI = /^(?![\p{Emoji_Modifier}\p{Regional_Indicator}])\p{Emoji_Presentation}/u;
/** The zero-width space, the marks of direction and the like. The addon knows the joiner, which holds an emoji together. */
const INVISIBLE = /^(?!\u200d)(?=\p{Default_Ignorable_Code_Point})\p{Format}/u;
const ROCKET = 0x1f680;
const COMBINING_GRAVE_ACCENT = 0x300;
const MOST_REMEMBERED = 10_000;

/** Trying the patterns on each character would halve the speed of a flood that is not ASCII. */
const equivalents = new Map<number, number>();
let widths: IUnicodeVersionProvider | undefined;

/** How many columns each character takes, and which characters share a cell. The addon is loaded at the first call. */
export function unicodeWidths(): IUnicodeVersionProvider {
  if (widths) return widths;
  const addon = loadAddonProvider();
  widths = {
    version: "current",
    wcwidth: (codePoint) => addon.wcwidth(knownEquivalent(codePoint)),
    charProperties: (codePoint, preceding) => addon.charProperties(knownEquivalent(codePoint), preceding),
  };
  return widths;
}

/** The addon gives one column to the emoji that are newer than its table, and to invisible characters. Node knows both. */
function knownEquivalent(codePoint: number): number {
  if (codePoint < FIRST_FORMAT_CHARACTER) return codePoint;
  let equivalent = equivalents.get(codePoint);
  if (equivalent === undefined) {
    equivalent = findEquivalent(codePoint);
    if (equivalents.size < MOST_REMEMBERED) equivalents.set(codePoint, equivalent);
  }
  return equivalent;
}

function findEquivalent(codePoint: number): number {
  const character = String.fromCodePoint(codePoint);
  if (WIDE_EMOJI.test(character)) return ROCKET;
  return INVISIBLE.test(character) ? COMBINING_GRAVE_ACCENT : codePoint;
}

/** The addon does not export its providers. It only registers them with a terminal, and then names the one to use. */
function loadAddonProvider(): IUnicodeVersionProvider {
  const providers: IUnicodeVersionProvider[] = [];
  const unicode = { activeVersion: "", register: (provider: IUnicodeVersionProvider) => providers.push(provider) };
  const { UnicodeGraphemesAddon } = requireAddon();
  new UnicodeGraphemesAddon().activate({ unicode });
  const provider = providers.find(({ version }) => version === unicode.activeVersion);
  if (!provider)
    throw new Error("@xterm/addon-unicode-graphemes gave no widths. Run npm install in pi-monitors' folder.");
  return provider;
}

/** The addon reads its table's header from the start of a Buffer's memory, where a pooled Buffer has other data. */
function requireAddon() {
  const { poolSize } = Buffer;
  Buffer.poolSize = 0;
  try {
    return require("@xterm/addon-unicode-graphemes");
  } finally {
    Buffer.poolSize = poolSize;
  }
}
