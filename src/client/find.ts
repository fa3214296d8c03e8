// Which session, or which project with no Pi, a command means.
import { allKeptFiles, unexpiredIn } from "../registry/kept-file.ts";
import { type Listing, liveListings } from "../registry/listings.ts";
import { quote } from "../system/errors.ts";
import { oneLine } from "../text/text.ts";
import { belongsTo, isHomeOrAbove } from "./related-folders.ts";

/** An open session or, with no `listing`, the kept monitors of a project in which no Pi is open. */
export interface Target {
  project: string;
  listing?: Listing;
  /** What the dashboard shows in place of the folder's path. */
  shownAs?: string;
}

type OpenSession = Target & { listing: Listing };

export interface Wish {
  /** A session's id, or the start of one. */
  id?: string;
  /** The session in which the command's shell was started. A kept monitor's scripts outlive that. */
  inheritedId?: string;
  /** Absent if the current folder has been deleted. */
  cwd: string | undefined;
  /**
   * `monitors`: an open session will do, and so will kept monitors with no Pi. `session` and `run`: a Pi must be open.
   * `keep`: like `monitors`, but where neither is found, `cwd` becomes a project.
   */
  purpose: "monitors" | "session" | "run" | "keep";
}

/** Every open session, and every project that has kept monitors and no Pi. */
export async function allTargets(): Promise<Target[]> {
  return withUnattended(await openSessions());
}

/** All that a command could mean. One is an answer, and several are a question. */
export async function candidateTargets({ id, inheritedId, cwd, purpose }: Wish): Promise<Target[]> {
  const sessions = await openSessions();
  if (id) return withId(sessions, id);
  const inherited = sessions.find(({ listing }) => listing.id === inheritedId);
  if (inherited) return [inherited];
  if (cwd === undefined) return [];
  const all = needsPi(purpose) ? sessions.filter(({ listing }) => listing.isAttended) : withUnattended(sessions);
  const near = nearest(all, cwd, purpose);
  return near.length === 0 && purpose === "keep" ? [{ project: cwd }] : near;
}

export async function findTarget(wish: Wish): Promise<Target> {
  const targets = await candidateTargets(wish);
  const [first] = targets;
  if (first && targets.length === 1) return first;
  if (first) {
    const lines = targets.map(({ project, listing }) =>
      `  ${listing ? oneLine(listing.id) : "(no Pi open)"}  ${oneLine(project)}  ${oneLine(listing?.name ?? "")}`.trimEnd(),
    );
    throw new Error(["Several sessions fit. Choose one with --session ID, or go to its folder:", ...lines].join("\n"));
  }
  throw new Error(whyNoTarget(wish));
}

function whyNoTarget({ id, inheritedId, cwd, purpose }: Wish): string {
  if (id) return `No open Pi session has the id ${quote(id)}. "pi-monitors sessions" lists them.`;
  const sentences = [
    inheritedId && `The session in $PI_SESSION_ID, ${quote(inheritedId)}, is not open.`,
    cwd === undefined ? "The current folder has been deleted." : describeSearch(cwd, purpose),
    "Go to the project's folder, start Pi there, or name a session with --session ID.",
    purpose === "run" ? "With --keep, a command needs no Pi." : '"pi-monitors list --all" shows every project.',
  ];
  return sentences.filter(Boolean).join(" ");
}

function describeSearch(cwd: string, purpose: Wish["purpose"]): string {
  const lack = needsPi(purpose) ? "No Pi session is open" : "No Pi session is open and no monitor is kept";
  const folder = oneLine(cwd, 500);
  if (isHomeOrAbove(cwd)) {
    return `${lack} in ${folder}. From the home folder, or one above it, the projects below do not count.`;
  }
  return `${lack} in ${folder}, or above or below it. Other repositories and worktrees, and the home folder, do not count.`;
}

function needsPi(purpose: Wish["purpose"]): boolean {
  return purpose === "session" || purpose === "run";
}

async function openSessions(): Promise<OpenSession[]> {
  const live = await liveListings();
  // Where two Pi processes have one session open, the first has its monitors and loops.
  return live
    .filter((listing, index) => live.findIndex((other) => other.id === listing.id) === index)
    .map((listing) => ({ project: listing.project, listing }));
}

/** A print run is left out, as it is reached only by its id. */
function withUnattended(sessions: OpenSession[]): Target[] {
  const attended = sessions.filter(({ listing }) => listing.isAttended);
  const unattended = projectsWithKept().filter(({ project }) => !attended.some((each) => each.project === project));
  return [...attended, ...unattended];
}

function withId(sessions: OpenSession[], id: string): Target[] {
  const exact = sessions.filter(({ listing }) => listing.id === id);
  return exact.length > 0
    ? exact
    : sessions.filter(({ listing }) => listing.id.toLowerCase().startsWith(id.toLowerCase()));
}

function projectsWithKept(): Target[] {
  const files = allKeptFiles().filter((file) => unexpiredIn(file, Date.now()).length > 0);
  return [...new Set(files.map(({ project }) => project))].map((project) => ({ project }));
}

/** The targets that lie nearest above `cwd`, or else those below it. */
function nearest(targets: Target[], cwd: string, purpose: Wish["purpose"]): Target[] {
  const above = targets.filter(({ project }) => belongsTo(cwd, project));
  const longestPath = Math.max(...above.map(({ project }) => project.length));
  if (above.length > 0) return above.filter(({ project }) => project.length === longestPath);
  // A new monitor is not to join a project below just because something was once kept there.
  return targets.filter(({ project, listing }) => belongsTo(project, cwd) && (listing || purpose !== "keep"));
}
