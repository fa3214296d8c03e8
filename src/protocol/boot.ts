import { join } from "node:path";

/** The first line on a new engine's standard input. The engine stays at least until that input ends. */
export interface Boot {
  /** Its private folder. If an engine has been there before, it takes up that one's journal. */
  folder: string;
  project: string;
  maxLogBytes: number;
  /** It shares no ids with the project, and can keep nothing. */
  isSolitary?: boolean;
  /** It belongs to no Pi, so later callers that are like its starter may give it their kept commands. */
  isShared?: boolean;
  /** Says which callers those are. It is filled in when a shared engine is launched. */
  fingerprint?: string;
}

/** It is there from the first start of an engine in that folder. */
export function journalPath(folder: string): string {
  return join(folder, "journal");
}

export function engineSocket(folder: string): string {
  return join(folder, "engine");
}
