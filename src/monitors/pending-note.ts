import { Excerpt } from "../wakes/excerpt.ts";
import type { Remark } from "./news.ts";
import type { SavedOutbox } from "./saved-monitor.ts";

type SavedNote = Pick<SavedOutbox, "note" | "backlog" | "cleared">;

const OPPOSITES: Partial<Record<Remark, Remark>> = {
  kept: "no-longer-kept",
  "no-longer-kept": "kept",
  muted: "unmuted",
  unmuted: "muted",
  adopted: "taken-along",
  "taken-along": "adopted",
};

/** What a monitor's next note will say. A note is told without a turn, and only if it has a remark. */
export class PendingNote {
  /** Each new remark makes it a new note, which a receipt for the old one does not cover. */
  id = "";
  remarks: Remark[] = [];
  /** The lines that came while no session was woken by them. */
  backlog = new Excerpt();
  /** How many matches were withdrawn, as the command had cleared its screen. */
  cleared = 0;

  static restore({ note, backlog, cleared = 0 }: SavedNote): PendingNote {
    return Object.assign(new PendingNote(), note, { backlog: Excerpt.restore(backlog), cleared });
  }

  get isEmpty(): boolean {
    return this.remarks.length === 0;
  }

  add(remark: Remark): void {
    const earlier = this.remarks.filter((each) => each !== remark && each !== OPPOSITES[remark]);
    this.remarks = [...earlier, remark];
    this.id = crypto.randomUUID();
  }

  remove(remark: Remark): void {
    this.remarks = this.remarks.filter((each) => each !== remark);
  }

  uncountCleared(): void {
    this.cleared--;
    if (this.cleared === 0) this.remove("cleared");
  }

  save(): SavedNote {
    const { id, remarks, cleared } = this;
    return { note: this.isEmpty ? undefined : { id, remarks }, backlog: this.backlog.save(), cleared };
  }
}
