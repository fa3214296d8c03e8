// All that the components draw. It is made anew for each change, and never altered.
import type { MonitorView } from "../../src/state/views.ts";
import type { Toned } from "../theme.ts";
import type { HelpRow, KeyGuide } from "./key-guide.ts";
import type { Size } from "./layout.ts";
import type { OverviewState } from "./overview.ts";
import type { PageState } from "./page.ts";
import type { PagerState } from "./pager.ts";
import type { WakeRow } from "./wake-rows.ts";

export interface DashboardState {
  size: Size;
  title: TitleState;
  /** What must not be missed, shown above the screen's own rows. */
  alerts: string[];
  body: BodyState;
  footer: FooterState;
}

export type TitleState =
  | { kind: "plain"; text: string }
  | { kind: "monitor"; monitor: MonitorView; now: number }
  | { kind: "tabs"; name: string; tabs: { label: string; isOpen: boolean }[]; summary: Toned[] };

export type BodyState =
  | { kind: "notice"; page: PageState<string> }
  | { kind: "overview"; overview: OverviewState }
  | { kind: "pager"; pager: PagerState }
  | { kind: "wakes"; page: PageState<WakeRow> }
  | { kind: "help"; page: PageState<HelpRow> };

export type FooterState =
  | { kind: "prompt"; label: string; text: string }
  | { kind: "message"; message: Toned }
  | { kind: "hints"; hints: KeyGuide[] };
