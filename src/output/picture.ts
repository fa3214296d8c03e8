// A screen for a person's terminal. Only text and colours come from the program, and every sequence is made here.
import type { IBufferCell, IBufferLine } from "@xterm/headless";
import type { Picture } from "../state/views.ts";
import type { Screen } from "./screen.ts";

const UNSAFE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

export function pictureOf(screen: Screen): Picture {
  const { buffer, rows, modes } = screen.current;
  const { active } = buffer;
  const cell = active.getNullCell();
  return {
    rows: Array.from({ length: rows }, (_, row) => paint(active.getLine(active.baseY + row), cell)),
    cursor: screen.isCursorShown ? { row: active.cursorY + 1, column: active.cursorX + 1 } : undefined,
    hasApplicationKeys: modes.applicationCursorKeysMode,
    bracketsPastes: modes.bracketedPasteMode,
  };
}

function paint(line: IBufferLine | undefined, cell: IBufferCell): string {
  let text = "";
  let style = "";
  for (let column = 0; line?.getCell(column, cell); column++) {
    if (cell.getWidth() === 0) continue;
    const next = cell.isAttributeDefault() ? "" : styleOf(cell);
    if (next !== style) text += `\x1b[0${next}m`;
    style = next;
    const characters = cell.isInvisible() ? "" : cell.getChars();
    text +=
      characters < "\x7f" && characters.length === 1 && characters >= " "
        ? characters
        : characters.replace(UNSAFE, "") || " ";
    // Terminals disagree about the width of emoji, so the next cell is given its column.
    if (cell.getWidth() > 1 || characters.length > 1) text += `\x1b[${column + cell.getWidth() + 1}G`;
  }
  return style === "" ? text.trimEnd() : `${text}\x1b[0m`;
}

function styleOf(cell: IBufferCell): string {
  const codes = [
    cell.isBold() && "1",
    cell.isDim() && "2",
    cell.isItalic() && "3",
    cell.isUnderline() && "4",
    cell.isInverse() && "7",
    cell.isStrikethrough() && "9",
    !cell.isFgDefault() && `38;${colourOf(cell.getFgColor(), cell.isFgRGB())}`,
    !cell.isBgDefault() && `48;${colourOf(cell.getBgColor(), cell.isBgRGB())}`,
  ];
  return codes.map((code) => (code ? `;${code}` : "")).join("");
}

function colourOf(value: number, isRgb: boolean): string {
  return isRgb ? `2;${(value >> 16) & 255};${(value >> 8) & 255};${value & 255}` : `5;${value}`;
}
