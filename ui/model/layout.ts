export interface Size {
  columns: number;
  rows: number;
}

/** A narrow frame has no room for any. */
export function sidePadding(columns: number): number {
  return columns >= 40 ? 1 : 0;
}

/** The cells inside the frame. */
export function innerWidth({ columns }: Pick<Size, "columns">): number {
  return Math.max(columns - 2 - 2 * sidePadding(columns), 2);
}

export function innerHeight({ rows }: Size): number {
  return Math.max(rows - 2, 1);
}

interface OverviewLayout {
  hasHeading: boolean;
  listRows: number;
  /** Without its divider. */
  panelRows: number;
}

const FEWEST_PANEL_ROWS = 4;
const OVERLAY_PANEL_ROWS = 10;

/** `hugs`: take no more rows than are useful, as an overlay should. `needsPanel`: even at the list's expense. */
export function overviewLayout(height: number, items: number, hugs: boolean, needsPanel: boolean): OverviewLayout {
  const hasHeading = height >= 8;
  const room = height - (hasHeading ? 1 : 0);
  if (room < 3 || (room < 12 && !needsPanel && items + 1 + FEWEST_PANEL_ROWS > room)) {
    return { hasHeading, listRows: hugs ? Math.min(items, room) : room, panelRows: 0 };
  }
  const listRows = Math.max(Math.min(items, Math.floor(room * (needsPanel ? 0.35 : 0.65))), 1);
  const panelRows = room - listRows - 1;
  return { hasHeading, listRows, panelRows: hugs && !needsPanel ? Math.min(panelRows, OVERLAY_PANEL_ROWS) : panelRows };
}
