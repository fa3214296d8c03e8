import { existsSync } from "node:fs";
import type { Launcher } from "../process/command.ts";
import { defaultShell } from "../process/default-shell.ts";
import { announcementOf, describeExit } from "../state/describe.ts";
import type { Need } from "../state/views.ts";
import { debug } from "../system/debug.ts";
import { oneLine } from "../text/text.ts";
import type { Clock } from "../time/clock.ts";
import { SECOND } from "../time/duration.ts";
import type { Lease } from "./lease.ts";

const NAME = "PI_MONITORS_NOTIFY";
const LIMIT_MS = 10 * SECOND;
const COMPLAINT_BYTES = 1000;

/** Calls the person: through their Pi, and through the command that they have set. Nothing waits for either. */
export class Announcer {
  /** What comes up in one step is told together, so that a hundred faults with one cause ring once. */
  private readonly gathered = new Map<Lease | undefined, Need[]>();
  private readonly underWay = new Set<Promise<void>>();

  constructor(
    private readonly project: string,
    private readonly launcher: Pick<Launcher, "start">,
    private readonly clock: Clock,
    private readonly becameIdle: () => void,
  ) {}

  get isBusy(): boolean {
    return this.underWay.size > 0;
  }

  /** With no `lease` no Pi is open, and a failure of the command goes to `complain`. */
  announce(need: Need, lease: Lease | undefined, complain?: (complaint: string) => void): void {
    const isFirst = !this.gathered.has(lease);
    this.gathered.set(lease, [...(this.gathered.get(lease) ?? []), need]);
    if (!isFirst) return;
    const telling = Promise.resolve()
      .then(() => this.tell(lease, complain))
      .catch((error) => debug("an announcement failed", error))
      .finally(() => {
        this.underWay.delete(telling);
        this.becameIdle();
      });
    this.underWay.add(telling);
  }

  async idle(): Promise<void> {
    await Promise.all(this.underWay);
  }

  private async tell(lease: Lease | undefined, complain?: (complaint: string) => void): Promise<void> {
    const needs = this.gathered.get(lease) ?? [];
    this.gathered.delete(lease);
    lease?.bus.emit("announced", needs);
    const env = lease?.env ?? process.env;
    const command = env[NAME]?.trim();
    if (!command) return;
    const failure = await this.run(
      command,
      env,
      needs.map((need) => `${announcementOf(this.project, need)}\n`).join(""),
    );
    if (failure === undefined) return;
    debug(`${NAME} ${failure}`);
    const complaint = `Your ${NAME} command ${failure}`;
    if (lease) lease.bus.emit("warning", `${complaint}. It stays in use, and later failures are not shown.`, NAME);
    else complain?.(complaint);
  }

  /** Resolves with what went wrong, if anything did. */
  private async run(command: string, env: NodeJS.ProcessEnv, input: string): Promise<string | undefined> {
    let complaint = "";
    const run = await this.launcher.start({
      command,
      cwd: existsSync(this.project) ? this.project : "/",
      shell: { ...defaultShell(), env },
      wiring: "pipes",
      input,
      output(stream, chunk) {
        if (stream === "stderr" && complaint.length < COMPLAINT_BYTES)
          complaint += chunk.toString("utf8", 0, COMPLAINT_BYTES);
      },
    });
    let isLate = false;
    const cancel = this.clock.after(LIMIT_MS, () => {
      isLate = true;
      run.stop();
    });
    const exit = await run.ended;
    cancel();
    if (isLate) return `did not finish within ${LIMIT_MS / SECOND} s, and was stopped`;
    if (exit.code === 0) return undefined;
    return `failed (${[describeExit(exit), oneLine(complaint)].filter(Boolean).join(": ")})`;
  }
}
