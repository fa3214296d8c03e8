// Which session, or which project with no Pi, a command means.
import { allKeptFiles, unexpiredIn } from "../registry/kept-file.ts";
import { type Listing, liveListings } from "../registry/listings.ts";
import { quote } from "../system/errors.ts";
import { oneLine } from "../text/text.ts";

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
  cwd: string;
  /**
   * `look`: with nothing near its folder, anything else will do. `change`: only what is near. `session` and `run`: the
   * same, and a Pi must be open. `keep`: with nothing near, its own folder is the project.
   */
  purpose: "look" | "change" | "session" | "run" | "keep";
}

/** Every open session, and every project that has kept monitors and no Pi. */
export async function allTargets(): Promise<Target[]> {
  return withUnattended(await openSessions());
}

/** All that a command could mean. One is an answer, and several are a question. */
export async function candidateTargets({ id, inheritedId, cwd, purpose }: Wish): Promise<Target[]> {
  const sessions = await openSessions();
  const named = withId(sessions, id || inheritedId);
  if (id || named.length > 0) return named;
  const attended = sessions.filter(({ listing }) => listing.isAttended);
  const needsPi = purpose === "session" || purpose === "run";
  const all = needsPi ? attended : withUnattended(sessions);
  const near = nearest(all, cwd, purpose);
  if (near.length > 0 || purpose === "change" || needsPi) return near;
  if (purpose === "keep") return [{ project: cwd }];
  return attended.length > 0 ? attended : all;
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
  if (wish.id) throw new Error(`No open Pi session has the id ${quote(wish.id)}. "pi-monitors sessions" lists them.`);
  if (wish.purpose === "look") throw new Error("No Pi session is open. Start Pi with the pi-monitors extension first.");
  const withoutPi = wish.purpose === "run" ? " With --keep, a command needs no Pi." : "";
  throw new Error(
    `No Pi session is open in ${oneLine(wish.cwd, 500)}, or above or below it. Start Pi there, or name a session with --session ID.${withoutPi}`,
  );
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

function withId(sessions: OpenSession[], id: string | undefined): Target[] {
  if (!id) return [];
  const exact = sessions.filter(({ listing }) => listing.id === id);
  return exact.length > 0
    ? exact
    : sessions.filter(({ listing }) => listing.id.toLowerCase().startsWith(id.toLowerCase()));
}

function projectsWithKept(): Target[] {
  const files = allKeptFiles().filter((file) => unexpiredIn(file, Date.now()).length > 0);
  return [...new Set(files.map(({ project }) => project))].map((project) => ({ project }));
}

/** Those that lie nearest above `cwd`, or else those below it. */
function nearest(targets: Target[], cwd: string, purpose: Wish["purpose"]): Target[] {
  const above = targets.filter(({ project }) => isWithin(cwd, project));
  if (above.length > 0) return above.filter(({ project }) => above.every((other) => isWithin(project, other.project)));
  // A new monitor is not to join a project below just because something was once kept there.
  return targets.filter(({ project, listing }) => isWithin(project, cwd) && (listing || purpose !== "keep"));
}

function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith("/") ? folder : `${folder}/`);
}
