import type { ErrorLine, Errors, FoundError, Rank } from "./errors.ts";

/** What the first error may take before any other gets in. */
const FIRST_ERROR_SHARE = 0.3;
const CORE = 0;
/** Lines up to this order are an error's detail. Those beyond are empty lines and the frames of libraries. */
const DETAIL = 499;
const FEW = 5;
const GAP = "  …";

export interface Summary {
  text: string;
  /** How many errors it neither shows nor counts as a repeat. */
  leftOut: number;
  /** It holds an error with its place. */
  isSure: boolean;
}

/** As many different errors as fit, the surest first, and then as much of their detail. They stay in their order. */
export function summarize({ found, total }: Errors, maxBytes: number): Summary {
  const shown = new Map<FoundError, Set<ErrorLine>>();
  let room = maxBytes;
  const tryToShow = (error: FoundError, lines: ErrorLine[], reserve = 0): boolean => {
    const before = shown.get(error);
    const after = new Set([...(before ?? []), ...lines]);
    const cost = bytesOf(error, after) - (before ? bytesOf(error, before) : 0);
    if (cost > room - reserve) return false;
    room -= cost;
    shown.set(error, after);
    return true;
  };
  const admit = (errors: FoundError[]): void => {
    for (const error of errors)
      tryToShow(
        error,
        error.lines.filter(({ order }) => order === CORE),
      );
  };
  /** A line for each in turn, so that none takes all. */
  const widen = (errors: FoundError[], lastOrder: number, reserve = 0): void => {
    let queues = errors.flatMap((error) => {
      const wanted = error.lines.filter((line) => line.order <= lastOrder && shown.get(error)?.has(line) === false);
      return { error, wanted: wanted.sort((a, b) => b.order - a.order) };
    });
    while (queues.length > 0) {
      queues = queues.filter(({ error, wanted }) => wanted.length > 0 && tryToShow(error, wanted.splice(-1), reserve));
    }
  };
  const ofRank = (rank: Rank): FoundError[] =>
    found.filter((error) => error.rank === rank).sort((a, b) => a.likeEarlier - b.likeEarlier);
  const tests = ofRank("failed test");
  const sure = [...tests, ...ofRank("sure")];
  const likely = ofRank("likely");
  const possible = ofRank("possible");
  const first = [...sure, ...likely, ...possible].slice(0, 1);

  admit(first);
  widen(first, DETAIL, maxBytes * (1 - FIRST_ERROR_SHARE));
  admit(tests.slice(0, 2 * FEW));
  admit(sure.filter(({ likeEarlier }) => likeEarlier === 0));
  admit(likely.slice(0, FEW));
  admit(tests);
  widen(tests, DETAIL, maxBytes * FIRST_ERROR_SHARE);
  admit(sure);
  widen(sure, DETAIL);
  admit(likely);
  widen(likely, DETAIL);
  admit(sure.length > 0 ? possible.slice(0, FEW) : possible);
  widen(possible, DETAIL);

  const errors = found.filter((error) => shown.has(error));
  return {
    text: errors.map((error) => textOf(error, shown.get(error) as Set<ErrorLine>)).join("\n"),
    leftOut: total - errors.reduce((sum, { repeats }) => sum + 1 + repeats, 0),
    isSure: sure.length > 0,
  };
}

function bytesOf(error: FoundError, shown: Set<ErrorLine>): number {
  return Buffer.byteLength(textOf(error, shown)) + 1;
}

function textOf({ lines, repeats, otherPlaces }: FoundError, shown: Set<ErrorLine>): string {
  const texts: string[] = [];
  for (const line of lines) {
    if (shown.has(line)) texts.push(line.text);
    else if (line.text !== "" && texts.at(-1) !== GAP) texts.push(GAP);
  }
  if (repeats > 0) {
    const more = repeats > otherPlaces.length ? ", …" : "";
    const places = otherPlaces.length > 0 ? `: ${otherPlaces.join(", ")}${more}` : "";
    texts.push(`  [the same ${repeats === 1 ? "once more" : `${repeats} more times`}${places}]`);
  }
  return texts.join("\n");
}
