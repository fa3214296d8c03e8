import { describePortsBriefly, nameOf } from "../format.ts";
import { widthOf } from "../text.ts";
import type { ListRow } from "./list.ts";

/** The selection's mark, the state's glyph and a space. */
export const MARKS_WIDTH = 3;
const WIDEST_PORTS = 13;
/** Of what the fixed columns leave, the name may take this share. The rest is the detail's. */
const NAME_SHARE = 0.42;

/** The cells that each column has, without the gap after it. With 0 it is left out. */
export interface Columns {
  gap: number;
  state: number;
  id: number;
  name: number;
  ports: number;
  time: number;
  detail: number;
  output: number;
  cpu: number;
  memory: number;
  wakes: number;
  tokens: number;
}

/** Columns give way as the table narrows, so that the detail keeps room for an error. */
export function columnsFor(rows: ListRow[], width: number): Columns {
  const from = (narrowest: number, cells: number): number => (width >= narrowest ? cells : 0);
  const monitors = rows.flatMap((row) => (row.kind === "monitor" ? row.monitor : []));
  const loops = rows.flatMap((row) => (row.kind === "loop" ? row.loop : []));
  const widest = (widths: number[]): number => widths.reduce((a, b) => Math.max(a, b), 0);
  const gap = width >= 130 ? 2 : 1;
  const fixed = {
    state: from(70, 9),
    id: widest([...monitors, ...loops].map(({ id }) => id.length + 1)),
    ports: from(34, Math.min(widest(monitors.map(({ ports }) => describePortsBriefly(ports).length)), WIDEST_PORTS)),
    time: from(90, 8),
    output: from(100, width >= 160 ? 16 : 8),
    cpu: from(110, 4),
    memory: from(110, 7),
    wakes: from(140, 5),
    tokens: from(140, 6),
  };
  const used = Object.values(fixed).reduce((sum, cells) => sum + (cells > 0 ? cells + gap : 0), MARKS_WIDTH);
  const free = Math.max(width - used, 1);
  if (width < 56) return { ...fixed, gap, name: free, detail: 0 };
  // A loop's name goes on into the room of the ports.
  const portsRoom = fixed.ports > 0 ? fixed.ports + gap : 0;
  const names = [
    ...monitors.map((each) => widthOf(nameOf(each))),
    ...loops.map((each) => widthOf(each.name) - portsRoom),
  ];
  const name = Math.min(Math.max(widest(names), 8), Math.ceil(free * NAME_SHARE));
  return { ...fixed, gap, name, detail: free - name - gap };
}
