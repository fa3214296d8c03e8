import xterm from "@xterm/headless";
import pty from "node-pty";
import { Watched } from "./signals.js";

const KEYS = {
  up: "\x1b[A",
  down: "\x1b[B",
  home: "\x1b[H",
  end: "\x1b[F",
  pageUp: "\x1b[5~",
  pageDown: "\x1b[6~",
  enter: "\r",
  escape: "\x1b",
  tab: "\t",
  wheelUp: "\x1b[<64;10;5M",
};

/** A synchronized update (mode 2026) that has not ended yet, or a sequence that may turn out to begin one. */
const UNFINISHED_FRAME = /\x1b\[\?2026h(?![\s\S]*\x1b\[\?2026l)|\x1b(?:\[[?\d]*)?$/;

/** A program on a pseudo-terminal, seen through an emulator. */
export class Terminal extends Watched {
  raw = "";
  title = "";
  #heldBack = "";
  #exit;

  constructor([program, ...args], { columns = 120, rows = 40, cwd, env }) {
    super();
    this.emulator = new xterm.Terminal({ cols: columns, rows, allowProposedApi: true, scrollback: 0 });
    this.child = pty.spawn(program, args, { name: "xterm-256color", cols: columns, rows, cwd, env });
    this.exited = new Promise((resolve) => this.child.onExit(resolve));
    this.child.onExit((exit) => {
      this.#exit = exit;
      this.#draw(this.#heldBack);
    });
    this.emulator.onData((reply) => this.child.write(reply));
    this.emulator.onTitleChange((title) => Object.assign(this, { title }));
    this.child.onData((text) => {
      this.raw = (this.raw + text).slice(-200_000);
      this.emit("data", text);
      this.#drawWholeFrames(text);
    });
  }

  /** A frame arrives in pieces. As in a real terminal it shows all at once, so a test never reads a mix of two. */
  #drawWholeFrames(text) {
    const pending = this.#heldBack + text;
    const end = UNFINISHED_FRAME.exec(pending)?.index ?? pending.length;
    this.#heldBack = pending.slice(end);
    this.#draw(pending.slice(0, end));
  }

  #draw(text) {
    this.emulator.write(text, () => this.emit("change"));
  }

  #describeScreen() {
    const ending = this.#exit ? ` (the program has exited: ${JSON.stringify(this.#exit)})` : "";
    return `the screen${ending}:\n${this.screen}`;
  }

  get lines() {
    const { active } = this.emulator.buffer;
    return Array.from({ length: this.emulator.rows }, (_, row) =>
      active.getLine(active.baseY + row).translateToString(true, 0, this.emulator.cols),
    );
  }

  get screen() {
    return this.lines.join("\n");
  }

  shows(pattern, ms) {
    return this.until(
      () => pattern.test(this.screen),
      () => `${pattern} on ${this.#describeScreen()}`,
      ms,
    );
  }

  hides(pattern) {
    return this.until(
      () => !pattern.test(this.screen),
      () => `${pattern} to leave ${this.#describeScreen()}`,
    );
  }

  press(...keys) {
    for (const key of keys) this.child.write(KEYS[key] ?? key);
  }

  /** Types a line, and presses Enter once it shows. */
  async enter(text) {
    this.child.write(text);
    await this.until(
      () => this.screen.includes(text),
      () => `${text} to be typed on ${this.#describeScreen()}`,
    );
    this.press("enter");
  }

  resize(columns, rows) {
    this.emulator.resize(columns, rows);
    this.child.resize(columns, rows);
  }

  async close() {
    this.child.kill("SIGHUP");
    await this.exited;
  }
}
