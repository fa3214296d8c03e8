/** The alternate screen, no cursor, mouse reports, and no wrapping at the right edge. */
const TAKE_OVER = "\x1b[?1049h\x1b[?25l\x1b[?1000h\x1b[?1006h\x1b[?7l";
const GIVE_BACK = "\x1b[?7h\x1b[?1006l\x1b[?1000l\x1b[?25h\x1b[?1049l";

/**
 * Paints frames a whole row at a time, each at its own place. Terminals disagree on the width of emoji, and Ink's own
 * painter, which moves the cursor by widths, would turn that into wrong digits and doubled rows.
 */
export class Screen {
  private shown: string[] = [];
  private isOpen = true;

  constructor(private readonly stdout: NodeJS.WriteStream) {
    stdout.write(TAKE_OVER);
    process.once("exit", this.close);
  }

  paint(lines: string[]): void {
    const rows = Array.from({ length: this.stdout.rows || lines.length }, (_, row) => lines[row] ?? "");
    const changes = rows
      .map((line, row) => (line === this.shown[row] ? "" : `\x1b[${row + 1}H\x1b[0m\x1b[2K${line}`))
      .join("");
    this.shown = rows;
    if (changes && this.isOpen) this.stdout.write(`\x1b[?2026h${changes}\x1b[?2026l`);
  }

  /** What is on the screen is no longer known. */
  forget(): void {
    this.shown = [];
  }

  close = (): void => {
    if (this.isOpen) this.stdout.write(GIVE_BACK);
    this.isOpen = false;
    process.off("exit", this.close);
  };
}
