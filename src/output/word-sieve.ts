/** As many as `slotOf` tells apart. */
const SLOTS = 2 ** 20;
/** Any five bytes hold at least three of the four that start at some multiple of four. */
const WORD_BYTES = 5;

/**
 * Finds the places where one of some words may stand, by looking up each four bytes once. That is several times as fast as
 * a regular expression with as many alternatives, and needs no string to be made.
 */
export class WordSieve {
  private readonly table = new Int32Array(SLOTS / 32);
  /** For the one in a hundred that the table lets through by chance. */
  private readonly exact = new Set<number>();

  /** Only the first five letters of each word count, and none may be shorter. */
  constructor(words: string[]) {
    for (const word of words) {
      const padded = Buffer.from(` ${word.slice(0, WORD_BYTES)} `, "latin1");
      for (let neighbour = 0; neighbour < 256; neighbour++) {
        padded[0] = neighbour;
        padded[WORD_BYTES + 1] = neighbour;
        for (let at = 0; at < 4; at++) {
          const slot = slotOf(padded.readInt32LE(at));
          this.exact.add(padded.readInt32LE(at));
          this.table[slot >>> 5] = (this.table[slot >>> 5] as number) | (1 << slot);
        }
      }
    }
  }

  /** Whether `fits` the text around any such place. */
  some(bytes: Buffer, fits: RegExp): boolean {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    for (let at = nextInTable(view, 0, this.table); at >= 0; at = nextInTable(view, at + 4, this.table)) {
      const isWord = this.exact.has(view.getInt32(at, true));
      if (isWord && fits.test(bytes.toString("latin1", Math.max(at - 4, 0), at + 12))) return true;
    }
    return false;
  }
}

/** A loop that calls nothing runs twice as fast. */
function nextInTable(view: DataView, from: number, table: Int32Array): number {
  const last = view.byteLength - 4;
  for (let at = from; at <= last; at += 4) {
    const slot = slotOf(view.getInt32(at, true));
    if (((table[slot >>> 5] as number) & (1 << slot)) !== 0) return at;
  }
  return -1;
}

function slotOf(fourBytes: number): number {
  return Math.imul(fourBytes, 0x9e3779b1) >>> 12;
}
