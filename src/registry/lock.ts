// A lock that a killed holder cannot leave behind. Each contender adds a claim to a folder, and holds the lock if no
// other claim there is alive. A claim is all in the name of an empty file, so it needs no disk block.
import { existsSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { makePrivateFolder, namesIn, touchedAt } from "../system/files.ts";
import { isPresent, type Presence } from "./presence.ts";

const CLAIM = /^lock\.(?<pid>\d+)\.(?<place>\w+)\.(?<door>[\w-]+)\.\w+$/;
const TRIES = 6;
const LONGEST_BACKOFF_MS = 40;

export class Lock {
  /** The file that is this holder's claim. */
  readonly path: string;

  private constructor(path: string) {
    this.path = path;
  }

  /** Resolves with nothing if another process holds it. */
  static async acquire(folder: string, { pid, place, door }: Presence): Promise<Lock | undefined> {
    const name = ["lock", pid, place, Buffer.from(door).toString("base64url"), crypto.randomUUID().slice(0, 8)].join(
      ".",
    );
    const lock = new Lock(join(folder, name));
    for (let tries = 0; tries < TRIES; tries++) {
      makePrivateFolder(folder);
      writeFileSync(lock.path, "", { mode: 0o600 });
      const claims = await claimsIn(folder);
      const rivals = claims.filter((claim) => claim.name !== name);
      if (!rivals.some(({ isAlive }) => isAlive)) {
        for (const dead of rivals) rmSync(join(folder, dead.name), { force: true });
        return lock;
      }
      // Two that claim at the same moment both step back, for different lengths of time.
      lock.release();
      await sleep(Math.random() * LONGEST_BACKOFF_MS);
    }
    return undefined;
  }

  /** False once someone has taken the holder for dead, or has cleaned the folder. */
  get isHeld(): boolean {
    return existsSync(this.path);
  }

  /** Shows those who cannot reach the holder's door that it lives. */
  touch(): void {
    utimesSync(this.path, new Date(), new Date());
  }

  release(): void {
    rmSync(this.path, { force: true });
  }
}

export async function holderOf(folder: string): Promise<Presence | undefined> {
  return (await claimsIn(folder)).find(({ isAlive }) => isAlive)?.presence;
}

function claimsIn(folder: string): Promise<{ name: string; presence: Presence; isAlive: boolean }[]> {
  const claims = namesIn(folder).flatMap((name) => {
    const { pid, place, door } = CLAIM.exec(name)?.groups ?? {};
    if (!place || !door) return [];
    return [{ name, presence: { pid: Number(pid), place, door: Buffer.from(door, "base64url").toString() } }];
  });
  return Promise.all(
    claims.map(async (claim) => ({
      ...claim,
      isAlive: await isPresent(claim.presence, touchedAt(join(folder, claim.name)) ?? 0),
    })),
  );
}
