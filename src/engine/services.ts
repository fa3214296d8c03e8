import type { Launcher, Shell } from "../process/command.ts";
import type { Bus } from "../store/bus.ts";
import type { Clock } from "../time/clock.ts";
import type { Inbox } from "../wakes/inbox.ts";

/** What monitors and loops both work with. */
export interface Services {
  clock: Clock;
  bus: Bus;
  inbox: Inbox;
  launcher: Pick<Launcher, "start" | "checkRoom">;
  session: { id: string; cwd: string; shell: Shell };
}
