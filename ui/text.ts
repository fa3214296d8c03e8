// Widths in terminal cells, for text that has been cleaned and may hold colours.
import sliceAnsi from "slice-ansi";
import stringWidth from "string-width";
import stripAnsi from "strip-ansi";
import wrapAnsi from "wrap-ansi";
import { splitAtStyles } from "./theme.ts";

/** Latin letters and the dashboard's own glyphs: one unit, one cell, and no need to look for clusters. */
const NOT_SIMPLE =
  /[^\x20-\x7e\xa0-\xac\xaf-\u024f\u2010-\u2027\u2190-\u2193\u21bb\u23ce\u2500-\u259f\u25a0\u25b2\u25b8\u25c6\u25cb\u25cf\u2713\u2717]/;
const graphemes = new Intl.Segmenter();

export function widthOf(text: string): number {
  const plain = stripAnsi(text);
  return NOT_SIMPLE.test(plain) ? stringWidth(plain) : plain.length;
}

export function slice(text: string, from: number, to: number): string {
  return NOT_SIMPLE.test(text) ? sliceAnsi(text, from, to) : text.slice(from, to);
}

/** Breaks one line into rows of at most `width` cells, losing no space, with its colours carried from row to row. */
export function wrap(line: string, width: number): string[] {
  const rows: string[] = [];
  let row = "";
  let used = 0;
  let styles = "";
  const endRow = (): void => {
    rows.push(styles ? `${row}\x1b[0m` : row);
    row = styles;
    used = 0;
  };
  for (const [index, part] of splitAtStyles(line).entries()) {
    if (index % 2 === 1) {
      row += part;
      styles = /^\x1b\[0*m$/.test(part)
        ? ""
        : (styles + part)
            .split(/(?=\x1b)/)
            .slice(-8)
            .join("");
    } else if (NOT_SIMPLE.test(part)) {
      for (const { segment } of graphemes.segment(part)) {
        const cells = widthOf(segment);
        if (used > 0 && used + cells > width) endRow();
        row += segment;
        used += cells;
      }
    } else {
      for (let at = 0; at < part.length; ) {
        if (used >= width) endRow();
        const piece = part.slice(at, at + width - used);
        row += piece;
        used += piece.length;
        at += piece.length;
      }
    }
  }
  endRow();
  return rows;
}

/** Breaks prose between words. */
export function wrapWords(text: string, width: number): string[] {
  return wrapAnsi(text, Math.max(width, 1), { hard: true }).split("\n");
}
