import { isCharacter } from "./keys.ts";

export interface Question {
  label: string;
  /** Called for each change, and with nothing on Escape. */
  edit?(text: string): unknown;
  submit?(text: string): unknown;
}

/** A line that the user is typing. */
export class Prompt {
  text = "";

  constructor(readonly question: Question) {
    question.edit?.("");
  }

  type(key: string): "open" | "cancelled" | "entered" {
    const isCancelled = key === "escape" || key === "ctrl+c" || (key === "backspace" && this.text === "");
    if (isCancelled || key === "ctrl+u") this.set("");
    else if (key === "backspace") this.set(this.text.replace(/.$/su, ""));
    else if (isCharacter(key)) this.set(this.text + key);
    if (isCancelled) return "cancelled";
    return key === "enter" ? "entered" : "open";
  }

  /** Pasted text is text, and never keys. Its line breaks stay, as two commands must not run together into one. */
  paste(text: string): void {
    const lines = text.replace(/\r\n?/g, "\n").replace(/\n+$/, "");
    this.set(this.text + lines.replace(/[^\P{Cc}\n\t]/gu, ""));
  }

  private set(text: string): void {
    this.text = text;
    this.question.edit?.(text);
  }
}
