import { existsSync } from "node:fs";
import type { ListedMonitor } from "../agent/monitor-list.ts";
import type { RestartEnvironment } from "../monitors/environment.ts";
import { privateMonitorError } from "../monitors/privacy.ts";
import type { OutputPage } from "../monitors/read-output.ts";
import type { ReadyAnswer } from "../monitors/ready-answer.ts";
import type { MonitorRequest, Outsider } from "../monitors/spec.ts";
import type { Started, Updated } from "../monitors/supervisor.ts";
import type { Input } from "../monitors/terminal/input.ts";
import type { Shell } from "../process/invocation.ts";
import { type MonitorChange, PROTOCOL } from "../protocol/calls.ts";
import { EngineGone } from "../protocol/wire.ts";
import { hasLiveEngine, type KeptFile, keptFilesOf, readKeptFile } from "../registry/kept-file.ts";
import type { Listing } from "../registry/listings.ts";
import { isSameJob, jobOf } from "../state/job.ts";
import { knownIds, parseId } from "../state/limits.ts";
import type { MonitorView, Snapshot } from "../state/views.ts";
import { debug } from "../system/debug.ts";
import type { Client } from "./client.ts";
import { mergeDelivered } from "./delivered-wakes.ts";
import { type Reader, readerOf, type ScreenUse } from "./reader.ts";
import { Shelf } from "./shelf.ts";

/** How a client gets at the engines of a project. */
export interface Engines {
  readonly project: string;
  /** The session that it acts for, if a Pi is open. */
  readonly listing: Listing | undefined;
  /** The engine that runs new commands. It is started if need be. */
  own(): Promise<Client>;
  /** The same, unless there is nothing for it to know of. */
  ownIfNeeded(): Promise<Client | undefined>;
  /** The engine of another folder. It is started if need be. */
  at(folder: string): Promise<Client>;
}

export interface Restarted {
  /** Absent if it was not restarted, because of `keptTwin` or because someone else has stopped or restarted it meanwhile. */
  environment?: RestartEnvironment;
  /** Nothing was started, because this kept monitor does the same job. */
  keptTwin?: MonitorView;
  /** It was restarted beside this running monitor, which does the same job. */
  twinId?: string;
}

/** All the engines of a folder, as one session sees them: its own monitors and loops, and everyone's kept monitors. */
export class Project {
  constructor(
    readonly engines: Engines,
    /** What a script prints reaches the model, so a script sees no private monitor. */
    private readonly asker: Outsider = "user",
  ) {}

  async snapshot(screen?: ScreenUse): Promise<Snapshot> {
    const { listing, project } = this.engines;
    const parts = await this.fromEach((reader) => reader.snapshot(listing?.folder, screen));
    const wakes = parts.map((part) => part.wakes);
    return {
      takenAt: Date.now(),
      session: {
        id: listing?.id,
        name: listing?.name,
        cwd: listing?.cwd ?? project,
        enginePid: parts.find((part) => part.enginePid)?.enginePid,
      },
      monitors: parts
        .flatMap((part) => part.monitors)
        .filter((view) => this.sees(view))
        .sort(byId),
      loops: parts.flatMap((part) => part.loops),
      loopsProblem: parts.find((part) => part.loopsProblem)?.loopsProblem,
      wakes: {
        hold: wakes.find(({ hold }) => hold)?.hold,
        needs: wakes.flatMap(({ needs = [] }) => needs),
        pending: wakes.flatMap(({ pending }) => pending),
        delivered: mergeDelivered(wakes.flatMap(({ delivered }) => delivered)),
      },
    };
  }

  async list(): Promise<ListedMonitor[]> {
    const monitors = (await this.fromEach((reader) => reader.list())).flat();
    return monitors.filter(({ view }) => this.sees(view)).sort((a, b) => byId(a.view, b.view));
  }

  async start(request: MonitorRequest, spareShell: Shell, signal?: AbortSignal): Promise<Started> {
    const client = await this.engines.own();
    const started = await client.cancellable(signal, (ticket) => client.call.startMonitor(request, spareShell, ticket));
    if (started.wasRunning) return started;
    await this.supersedeTwinsOf(started.monitor);
    const runningTwin = this.keptTwinsOf(started.monitor).find(({ phase }) => phase.status === "running");
    return { ...started, twinId: started.twinId ?? runningTwin?.id };
  }

  async update(id: string, change: MonitorChange): Promise<Updated & Restarted> {
    const updated = await (await this.engineOf(id)).updateMonitor(id, change);
    if (!change.restartWith) return updated;
    const { before, environment } = updated;
    return {
      ...updated,
      ...(await this.afterRestart({ ...before, match: change.match ?? before.match }, environment)),
    };
  }

  async restart(monitor: MonitorView, spareShell: Shell, by: Outsider): Promise<Restarted> {
    const environment = await (await this.engineOf(monitor.id)).restartMonitor(monitor.id, spareShell, by);
    return this.afterRestart(monitor, environment);
  }

  /** An engine takes every client without a lease for the user, so it cannot refuse a script itself. */
  async refuseIfPrivate(id: string): Promise<void> {
    if (this.asker === "user") return;
    const { isPrivate } = await (await this.readerOf(id)).awaitMonitor(id, -1);
    if (isPrivate) throw privateMonitorError(id);
  }

  /** For reading or stopping a monitor. */
  async readerOf(id: string): Promise<Reader> {
    const file = this.fileOf(id);
    return file ? this.readerAt(file) : readerOf(await this.ownFor(id));
  }

  /** For changing a monitor, which takes its engine. */
  async engineOf(id: string): Promise<Client["call"]> {
    return (await this.clientOf(id)).call;
  }

  /** An engine whose monitors have all finished leaves soon after a call, so work that takes several calls has it stay. */
  async holdingEngineOf<T>(id: string, work: () => Promise<T>): Promise<T> {
    const done = new AbortController();
    try {
      // The first engine may be leaving just now, and the next is started for us.
      if (!(await this.holdEngineOf(id, done.signal))) await this.holdEngineOf(id, done.signal);
      return await work();
    } finally {
      done.abort();
    }
  }

  async awaitReady(id: string, limitMs: number, signal?: AbortSignal): Promise<ReadyAnswer> {
    const client = await this.clientOf(id);
    return client.cancellable(signal, (ticket) => client.call.awaitReady(id, limitMs, ticket));
  }

  async converse(id: string, input: Input, signal?: AbortSignal): Promise<OutputPage> {
    const client = await this.clientOf(id);
    return client.cancellable(signal, (ticket) => client.call.converse(id, input, ticket));
  }

  /** Resolves with whether the engine was still there to be held. */
  private async holdEngineOf(id: string, until: AbortSignal): Promise<boolean> {
    const client = await this.clientOf(id);
    client
      .cancellable(until, (ticket) => client.call.stay(ticket))
      .catch((error) => debug("an engine could not be held", error));
    try {
      // An engine takes calls in order, so this answer shows that it has got the one above.
      await client.call.hello();
      return true;
    } catch (error) {
      if (!(error instanceof EngineGone) || client.isStuck) throw error;
      await client.closed;
      return false;
    }
  }

  private async clientOf(id: string): Promise<Client> {
    const file = this.fileOf(id);
    if (!file) return this.ownFor(id);
    if (!(await isOutOfReach(file))) return this.engines.at(file.folder);
    const where =
      file.protocol === PROTOCOL
        ? "in another container or on another machine"
        : "under another version of pi-monitors";
    throw new Error(`Monitor #${parseId("monitor", id)} runs ${where}, so it cannot be changed from here.`);
  }

  /** `monitor` has the phase from before the restart. */
  private async afterRestart(monitor: MonitorView, environment: RestartEnvironment | undefined): Promise<Restarted> {
    if (environment) await this.supersedeTwinsOf(monitor);
    // One run has taken the place of another, which makes no new twin.
    if (monitor.phase.status === "running") return { environment };
    const twins = (await this.snapshot()).monitors
      .filter(({ id, phase, isPrivate }) => id !== monitor.id && phase.status === "running" && !isPrivate)
      .filter((other) => isSameJob(other, monitor));
    return environment ? { environment, twinId: twins[0]?.id } : { keptTwin: twins.find(({ keep }) => keep) };
  }

  /** The other kept monitors of the project that do the same job, as their engines have last saved them. */
  private keptTwinsOf(monitor: MonitorView): MonitorView[] {
    const saved = this.others.flatMap(({ monitors }) => monitors);
    return saved
      .filter(({ view, spec }) => view.id !== monitor.id && isSameJob(jobOf(spec), monitor))
      .map(({ view }) => view);
  }

  /** An engine marks its own finished monitors when their job is started again. Those of the others are marked here. */
  private async supersedeTwinsOf(monitor: MonitorView): Promise<void> {
    for (const { id, phase, isSuperseded } of this.keptTwinsOf(monitor)) {
      if (phase.status === "running" || isSuperseded) continue;
      try {
        await (await this.engineOf(id)).supersedeMonitor(id);
      } catch (error) {
        debug(`monitor ${id} stays listed, although its job has been started again`, error);
      }
    }
  }

  private get others(): KeptFile[] {
    const { project, listing } = this.engines;
    return keptFilesOf(project).filter(({ folder, protocol }) => folder !== listing?.folder || protocol !== PROTOCOL);
  }

  private sees({ keep, owner, isPrivate }: MonitorView): boolean {
    if (isPrivate && this.asker === "script") return false;
    return keep || (owner !== undefined && owner.holder === this.engines.listing?.folder);
  }

  private fileOf(givenId: string): KeptFile | undefined {
    const id = parseId("monitor", givenId);
    const isIn = (file: KeptFile): boolean =>
      (file.protocol === PROTOCOL && file.otherIds.includes(id)) || file.monitors.some(({ view }) => view.id === id);
    return this.others.find(isIn);
  }

  private async ownFor(id: string): Promise<Client> {
    if (this.engines.listing) return this.engines.own();
    const ids = (await this.snapshot()).monitors.map((monitor) => monitor.id);
    throw new Error(
      `There is no kept monitor #${parseId("monitor", id)}, and no Pi is open here. ${knownIds("monitor", ids)}`,
    );
  }

  private async readerAt(file: KeptFile): Promise<Reader> {
    if (!file.engine || (await isOutOfReach(file))) return new Shelf(file);
    return readerOf(await this.engines.at(file.folder));
  }

  /** The answer of the session's own engine comes first. */
  private async fromEach<Answer>(ask: (reader: Reader) => Promise<Answer>): Promise<Answer[]> {
    const fromOwn = async (): Promise<Answer[]> => {
      const own = await this.engines.ownIfNeeded();
      if (!own) return [];
      try {
        return [await ask(readerOf(own))];
      } catch (error) {
        if (!(error instanceof EngineGone) || own.isStuck) throw error;
        // It has been killed just now. Looking changes nothing, so its replacement is asked.
        await own.closed;
        return [await ask(readerOf(await this.engines.own()))];
      }
    };
    const fromOther = async (file: KeptFile): Promise<Answer[]> => {
      try {
        return [await ask(await this.readerAt(file))];
      } catch (error) {
        if (!(error instanceof EngineGone)) throw error;
        // It has left just now, as nothing ran any more, or has been killed.
        const latest = readKeptFile(file);
        return latest ? [await ask(await this.readerAt(latest))] : [];
      }
    };
    return (await Promise.all([fromOwn(), ...this.others.map(fromOther)])).flat();
  }
}

/** Its engine lives, but speaks another protocol, or has its socket in a temporary folder that is not ours. */
export async function isOutOfReach(file: KeptFile): Promise<boolean> {
  const isForeign = file.protocol !== PROTOCOL || !existsSync(file.engine?.door ?? "");
  return isForeign && hasLiveEngine(file);
}

function byId(a: MonitorView, b: MonitorView): number {
  return Number(a.id) - Number(b.id);
}
