/** The rows of a page that show. */
export interface PageState<Row> {
  rows: Row[];
  hasMore: boolean;
  /** Absent where it takes only the rows that it needs. */
  height: number | undefined;
}

/** Rows that scroll as a whole. */
export class Page {
  private at = 0;

  move(by: number): void {
    this.at = Math.max(this.at + by, 0);
  }

  toStart(): void {
    this.at = 0;
  }

  layOut<Row>(all: Row[], height: number, hugs: boolean): PageState<Row> {
    this.at = Math.min(this.at, Math.max(all.length - height, 0));
    const hasMore = this.at + height < all.length && height > 3;
    return {
      rows: all.slice(this.at, this.at + height - (hasMore ? 1 : 0)),
      hasMore,
      height: hugs ? undefined : height,
    };
  }
}
