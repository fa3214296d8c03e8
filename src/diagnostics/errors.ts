import { copyOf, cut } from "../text/text.ts";
import { headingOf, leadOf } from "./lead.ts";
import { kindOf, type Line, lineAt } from "./lines.ts";
import { CUES, type Kind, LIBRARY_PLACE, PLACE } from "./rules.ts";
import { Trace } from "./trace.ts";

const LONGEST_LINE = 500;
/** How far an error's own lines can reach. */
export const ERROR_LENGTH = 32 * 1024;
const MOST_SHAPES_OF_RANK = 100;
const MOST_OF_ONE_SHAPE = 20;
const MOST_OTHER_PLACES = 6;
const PLACES = new RegExp(PLACE, "g");

/** How surely it is what has to be mended. A failed test comes first, since passing ones print errors too. */
export type Rank = "failed test" | "sure" | "likely" | "possible";

export interface FoundError {
  rank: Rank;
  /** How many earlier ones differ from it only in names and numbers. */
  likeEarlier: number;
  lines: ErrorLine[];
  place: string | undefined;
  repeats: number;
  otherPlaces: string[];
}

export interface ErrorLine {
  text: string;
  /** The lower, the more it is needed. Those of 0 make the least that is worth showing. */
  order: number;
}

/** The errors in any amount of output, in bounded memory, with the repeats of a message folded. */
export class Errors {
  /** In the order in which they were printed. */
  readonly found: FoundError[] = [];
  /** How many there were, repeats included. */
  total = 0;
  private readonly byMessage = new Map<string, FoundError>();
  private readonly shapes: Record<Rank, Map<string, number>> = {
    "failed test": new Map(),
    sure: new Map(),
    likely: new Map(),
    possible: new Map(),
  };

  /** One of them has a place. */
  get hasSure(): boolean {
    return this.shapes.sure.size + this.shapes["failed test"].size > 0;
  }

  /** Takes the errors that begin between two offsets of cleaned text. Returns where the last one ends, or `to`. */
  read(text: string, from = 0, to = text.length): number {
    const cues = new RegExp(CUES, "gm");
    let takenEnd = 0;
    cues.lastIndex = from;
    for (let cue = cues.exec(text); cue && cue.index < to; cue = cues.exec(text)) {
      const head = lineAt(text, text.lastIndexOf("\n", cue.index) + 1);
      const kind = kindOf(head);
      cues.lastIndex = head.end;
      if (!kind) continue;
      const trace = new Trace(head, kind === "report" ? "report" : "error");
      const below = trace.read(text, head.end, Math.min(head.end + ERROR_LENGTH, text.length));
      const heading = headingOf(text, head);
      const lines = [...(heading ? [heading] : leadOf(text, head, takenEnd)), head, ...below];
      // A failed test's report is an error of its own, even if it is indented under another.
      const nested = lines.findIndex((line) => line.start > head.start && kindOf(line) === "report");
      const own = nested < 0 ? lines : lines.slice(0, nested);
      this.add(text, kind, head, own);
      takenEnd = own.at(-1)?.end ?? head.end;
      cues.lastIndex = takenEnd;
    }
    return Math.max(takenEnd, to);
  }

  private add(text: string, kind: Kind, head: Line, lines: Line[]): void {
    const causes = lines.filter((line) => line !== head && kindOf(line) === "cause" && !line.body.endsWith("last):"));
    const located = lines.filter(({ body }) => PLACE.test(body) && !LIBRARY_PLACE.test(body));
    const place = PLACE.exec(located[0]?.body ?? "")?.[0];
    const hasPlace = place !== undefined || lines[0] !== head || PLACE.test(head.body);
    const rank = rankOf(kind, hasPlace, causes.length > 0);
    // A report's own first line is only the test's name.
    const telling =
      kind === "report" && causes.length === 0 ? lines : [...(kind === "report" ? [] : [head]), ...causes];
    const message = telling
      .map(({ body }) => body.replace(PLACES, "").replace(/^\s*\d+:\d+|\s+/g, " "))
      .join()
      .slice(0, 1000);
    this.total++;
    const same = this.byMessage.get(rank + message);
    if (same) {
      same.repeats++;
      const where = place ?? (lines[0] === head ? undefined : `${lines[0]?.body} ${/\d+:\d+/.exec(head.body) ?? ""}`);
      const isNew = where !== undefined && where !== same.place && !same.otherPlaces.includes(where);
      if (isNew && same.otherPlaces.length < MOST_OTHER_PLACES) same.otherPlaces.push(copyOf(where));
      return;
    }
    const shape = message.replace(/(['"`‘])[^'"`’]*['"`’]|\w*\d\w*/g, "");
    const shapes = this.shapes[rank];
    const likeEarlier = shapes.get(shape) ?? 0;
    if (likeEarlier >= MOST_OF_ONE_SHAPE || (likeEarlier === 0 && shapes.size >= MOST_SHAPES_OF_RANK)) return;
    shapes.set(copyOf(shape), likeEarlier + 1);
    const needed = [lines[0], head, causes[0], causes.at(-1), located[0], located.at(-1)];
    const headIndex = lines.indexOf(head);
    const orderOf = (line: Line, index: number): number => {
      if (needed.includes(line)) return 0;
      if (LIBRARY_PLACE.test(line.body)) return 1000 + index;
      if (line.body === "") return 500 + index;
      const distance = Math.min(Math.abs(index - headIndex), 2 * (lines.length - index));
      return causes.includes(line) || located.includes(line) ? 1 + distance / 4 : 1 + distance;
    };
    const error: FoundError = {
      rank,
      likeEarlier,
      lines: lines.map((line, index) => ({
        text: copyOf(cut(text.slice(line.start, line.end).trimEnd(), LONGEST_LINE)),
        order: orderOf(line, index),
      })),
      place: place && copyOf(place),
      repeats: 0,
      otherPlaces: [],
    };
    this.found.push(error);
    this.byMessage.set(copyOf(rank + message), error);
  }
}

function rankOf(kind: Kind, hasPlace: boolean, holdsCause: boolean): Rank {
  if (kind === "hint") return holdsCause ? "likely" : "possible";
  if (kind === "report") return hasPlace || holdsCause ? "failed test" : "possible";
  return hasPlace && (kind === "cause" || holdsCause) ? "sure" : "likely";
}
