const DETACH_KEY = "\x1d";
const PASTE_START = "\x1b[200~";
const PASTE_END = "\x1b[201~";

/** Finds Ctrl+] in what a person types. Inside a paste it is text, as the rest would otherwise spill into their shell. */
export class DetachKey {
  private isInPaste = false;
  /** The marks around a paste can be split between two reads. */
  private recent = "";

  /** Takes each read in turn, and returns -1 for one without the key. */
  indexIn(text: string): number {
    for (let index = 0; index < text.length; index++) {
      if (text[index] === DETACH_KEY && !this.isInPaste) return index;
      this.recent = (this.recent + text[index]).slice(-PASTE_START.length);
      if (this.recent === PASTE_START) this.isInPaste = true;
      if (this.recent === PASTE_END) this.isInPaste = false;
    }
    return -1;
  }
}
