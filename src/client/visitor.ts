import { existsSync } from "node:fs";
import { mayHaveLoops } from "../loops/peek.ts";
import { engineSocket, journalPath } from "../protocol/boot.ts";
import { type EngineMessages, PROTOCOL } from "../protocol/calls.ts";
import { EngineGone } from "../protocol/wire.ts";
import { keptFilesOf } from "../registry/kept-file.ts";
import { type Listing, ringDoorbell } from "../registry/listings.ts";
import { logCapOrDefault } from "../settings/log-cap.ts";
import { loopsPath } from "../system/paths.ts";
import type { Client } from "./client.ts";
import type { Target } from "./find.ts";
import { engineFingerprint } from "./fingerprint.ts";
import type { Engines } from "./project.ts";
import { connectEngine, reachEngine } from "./reach.ts";
import { SharedEngine } from "./shared-engine.ts";

const OTHER_VERSION =
  "That Pi session runs another version of pi-monitors. Type /reload there, or use the same version here.";

/** How the user gets at a project's engines, from the command line or a dashboard. It holds no lease. */
export class Visitor implements Engines {
  readonly project: string;
  readonly listing: Listing | undefined;
  private readonly clients = new Map<string, Promise<Client>>();
  private isClosed = false;
  private hasWarnedOfVersion = false;

  constructor(
    { project, listing }: Target,
    private readonly bundle: string,
    private readonly messages: Partial<EngineMessages> = {},
  ) {
    this.project = project;
    this.listing = listing;
  }

  /** With no Pi, a kept monitor goes to an engine that this process, or one just like it, has started. */
  async own(): Promise<Client> {
    const { listing, project, bundle } = this;
    if (listing) return this.remembered(listing.folder, () => this.visit(listing));
    return new SharedEngine(project, await engineFingerprint(bundle), (folder) => this.at(folder)).connect();
  }

  /** Looking starts no engine for a session that has never had anything to run. */
  async ownIfNeeded(): Promise<Client | undefined> {
    const { listing } = this;
    if (!listing || !(this.clients.has(listing.folder) || needsEngine(listing))) return undefined;
    if (listing.protocol === PROTOCOL || keptFilesOf(this.project).length === 0) return this.own();
    if (!this.hasWarnedOfVersion) this.messages.warning?.(`Only kept monitors are shown. ${OTHER_VERSION}`);
    this.hasWarnedOfVersion = true;
    return undefined;
  }

  at(folder: string): Promise<Client> {
    const { project, bundle, messages } = this;
    return this.remembered(folder, () => {
      const maxLogBytes = logCapOrDefault((message) => messages.warning?.(message));
      return reachEngine({ boot: { folder, project, maxLogBytes, isShared: true }, bundle, messages });
    });
  }

  close(): void {
    this.isClosed = true;
    for (const folder of this.clients.keys()) void this.forget(folder);
  }

  private async visit(listing: Listing): Promise<Client> {
    if (listing.protocol !== PROTOCOL) throw new Error(OTHER_VERSION);
    const running = await connectEngine(listing.folder, this.messages);
    if (running && (await servesSession(running))) return running;
    running?.close();
    await ringDoorbell(listing);
    const started = await connectEngine(listing.folder, this.messages);
    if (!started) throw new EngineGone();
    return started;
  }

  private remembered(folder: string, connect: () => Promise<Client>): Promise<Client> {
    if (this.isClosed) return Promise.reject(new EngineGone());
    const known = this.clients.get(folder);
    if (known) return known;
    const connecting = connect();
    const drop = (): boolean => this.clients.delete(folder);
    this.clients.set(folder, connecting);
    connecting.then(({ closed }) => closed).then(drop, drop);
    return connecting;
  }

  private async forget(folder: string): Promise<void> {
    const [outcome] = await Promise.allSettled([this.clients.get(folder)]);
    if (outcome.status === "fulfilled") outcome.value?.close();
  }
}

/** An engine that has just been killed can still accept a connection, which then closes with no answer. */
async function servesSession(client: Client): Promise<boolean> {
  try {
    return (await client.call.hello()).hasSession;
  } catch (error) {
    if (error instanceof EngineGone && !client.isStuck) return false;
    throw error;
  }
}

/** If a cleaner of temporary files has taken the doorbell, the folder cannot tell. */
function needsEngine({ id, folder, door }: Listing): boolean {
  const hasHadEngine = existsSync(engineSocket(folder)) || existsSync(journalPath(folder));
  return hasHadEngine || !existsSync(door) || mayHaveLoops(loopsPath(id));
}
