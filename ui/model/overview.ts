import { type Columns, columnsFor } from "./columns.ts";
import { overviewLayout } from "./layout.ts";
import { type Group, isSelectable, type ListRow, needsPerson, replacementOf, rowsOf } from "./list.ts";
import { type Panel, panelOf } from "./panel.ts";

/** The part of the list that shows, and the panel under it. */
export interface OverviewState {
  columns: Columns;
  hasHeading: boolean;
  rows: ListRow[];
  height: number;
  selectedKey: string | undefined;
  panel: Panel | undefined;
}

/** The list of monitors and loops: what is in it, what is selected, and which part of it shows. */
export class Overview {
  filter = "";
  showsDetails = false;
  /** How many rows a page has. */
  height = 1;
  private rows: ListRow[] = [];
  private selectable: ListRow[] = [];
  private index = 0;
  /** A row to select as soon as it is listed. */
  private wantedKey: string | undefined;
  /** Every session has answered or the user has pressed a key, so the selection is no longer chosen for them. */
  private isSelectionPinned = false;
  private firstShown = 0;
  private hasHeadings = false;
  private columns: Columns | undefined;

  get selected(): ListRow | undefined {
    return this.selectable[this.index];
  }

  get isEmpty(): boolean {
    return this.rows.length === 0;
  }

  /**
   * The selection begins on what needs the person. It stays on its item while that is listed. Then it goes to the
   * monitor that has replaced the item, or else stays in its place.
   */
  update(groups: Group[], hasHeadings: boolean): void {
    const previous = this.isSelectionPinned ? this.selected : undefined;
    this.hasHeadings = hasHeadings;
    this.rows = rowsOf(groups, hasHeadings, this.filter);
    this.selectable = this.rows.filter(isSelectable);
    const wanted = this.selectable.findIndex(({ key }) => key === this.wantedKey);
    const keptKey = previous && (replacementOf(previous, this.selectable) ?? previous).key;
    const kept = this.selectable.findIndex((row) => (keptKey ? row.key === keptKey : needsPerson(row)));
    if (wanted >= 0) this.wantedKey = undefined;
    this.select([wanted, kept].find((index) => index >= 0) ?? (previous ? this.index : 0));
    if (groups.length > 0 && groups.every(({ feed }) => feed.snapshot || feed.failure)) this.pinSelection();
  }

  pinSelection(): void {
    this.isSelectionPinned = true;
  }

  move(by: number): void {
    this.wantedKey = undefined;
    this.select(this.index + by);
  }

  selectWhenListed(key: string): void {
    this.wantedKey = key;
  }

  layOut(width: number, height: number, hugs: boolean): OverviewState {
    const { rows, selected } = this;
    const needsPanel = this.showsDetails && selected?.kind === "loop";
    const { hasHeading, listRows, panelRows } = overviewLayout(height, rows.length, hugs, needsPanel);
    this.height = listRows;
    this.scrollToSelection();
    const position = rows.length > listRows ? `${this.index + 1} of ${this.selectable.length}` : "";
    const place = { width, height: panelRows, position, namesProject: this.hasHeadings };
    return {
      columns: this.columnsAt(width),
      hasHeading,
      rows: this.shownRows,
      height: listRows,
      selectedKey: selected?.key,
      panel: selected && panelRows > 0 ? panelOf(selected, place, this.showsDetails) : undefined,
    };
  }

  /** A session's heading stays in the first row for as long as its rows fill the top. */
  private get shownRows(): ListRow[] {
    const shown = this.rows.slice(this.firstShown, this.firstShown + this.height);
    const [first] = shown;
    const heading = this.rows.find(({ kind, feed }) => kind === "session" && feed === first?.feed);
    return heading && first !== this.selected ? shown.with(0, heading) : shown;
  }

  private select(index: number): void {
    this.index = Math.max(Math.min(index, this.selectable.length - 1), 0);
  }

  /** There is room above the selection for its heading. */
  private scrollToSelection(): void {
    const { rows, selected, height } = this;
    const at = selected ? rows.indexOf(selected) : 0;
    const above = rows[at - 1];
    const top = above && (this.hasHeadings || !isSelectable(above)) && height > 1 ? at - 1 : at;
    const nearest = Math.min(Math.max(this.firstShown, at - height + 1), top);
    this.firstShown = Math.max(Math.min(nearest, rows.length - height), 0);
  }

  /** The same object for as long as no width changes, so that React need not draw each row again. */
  private columnsAt(width: number): Columns {
    const columns = columnsFor(this.rows, width);
    if (!this.columns || JSON.stringify(columns) !== JSON.stringify(this.columns)) this.columns = columns;
    return this.columns;
  }
}
