import stringWidth from "string-width";

const CELL_WIDTH = 9;
const CELL_HEIGHT = 18;
const MARGIN = 14;
const PALETTE =
  "1d2026 f0717a 8fd18a e9c46a 3465b0 c792ea 62c8d8 c9ced8 7c8494 ff8b92 a5e6a0 f5d98b 7aa7f0 d9aef5 8be0ee ffffff".split(
    " ",
  );
const SCHEMES = { dark: { paper: "#14161b", ink: "#dde1e8" }, light: { paper: "#ffffff", ink: "#202020" } };

/** An emulated screen as SVG, cell by cell, so that it lines up in any font. */
export function pictureOf({ emulator }, scheme = "dark") {
  const { paper, ink } = SCHEMES[scheme];
  const { active } = emulator.buffer;
  const backs = [];
  const texts = [];
  for (let row = 0; row < emulator.rows; row++) {
    const y = MARGIN + row * CELL_HEIGHT;
    for (const run of runsOf(active.getLine(active.baseY + row), paper, ink)) {
      const x = MARGIN + run.column * CELL_WIDTH;
      if (run.back !== paper)
        backs.push(
          `<rect x="${x}" y="${y}" width="${run.cells * CELL_WIDTH}" height="${CELL_HEIGHT}" fill="${run.back}"/>`,
        );
      const marks = run.marks.filter(({ chars }) => chars.trim());
      if (marks.length === 0) continue;
      const spans = marks.map(
        ({ column, chars }) => `<tspan x="${MARGIN + column * CELL_WIDTH}">${escapeXml(chars)}</tspan>`,
      );
      texts.push(
        `<text y="${y + 14}" fill="${run.fore}"${run.isBold ? ' font-weight="bold"' : ""}>${spans.join("")}</text>`,
      );
    }
  }
  const width = emulator.cols * CELL_WIDTH + 2 * MARGIN;
  const height = emulator.rows * CELL_HEIGHT + 2 * MARGIN;
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" font-family="DejaVu Sans Mono, Menlo, monospace" font-size="15">
<title>A terminal screen</title>
<rect width="100%" height="100%" rx="8" fill="${paper}"/>\n${[...backs, ...texts].join("\n")}\n</svg>\n`;
}

function runsOf(line, paper, ink) {
  const runs = [];
  for (let column = 0; column < line.length; column++) {
    const cell = line.getCell(column);
    let fore = cell.isFgDefault() ? ink : colorOf(cell.getFgColor(), cell.isFgRGB());
    let back = cell.isBgDefault() ? paper : colorOf(cell.getBgColor(), cell.isBgRGB());
    if (cell.isDim()) fore = `#${PALETTE[8]}`;
    if (cell.isInverse()) [fore, back] = [back, fore];
    const isBold = Boolean(cell.isBold());
    const last = runs.at(-1);
    if (last?.fore !== fore || last.back !== back || last.isBold !== isBold)
      runs.push({ column, cells: 0, fore, back, isBold, marks: [] });
    runs.at(-1).cells++;
    if (stringWidth(cell.getChars()) > 0) runs.at(-1).marks.push({ column, chars: cell.getChars() });
  }
  return runs;
}

function colorOf(code, isRgb) {
  if (isRgb) return `#${code.toString(16).padStart(6, "0")}`;
  if (code < 16) return `#${PALETTE[code]}`;
  const cube = [36, 6, 1]
    .map((step) => Math.floor((code - 16) / step) % 6)
    .map((level) => (level ? 55 + 40 * level : 0));
  return `rgb(${code < 232 ? cube : Array(3).fill(8 + 10 * (code - 232))})`;
}

function escapeXml(text) {
  return text.replace(/[<>&]/g, (each) => `&#${each.charCodeAt(0)};`);
}
