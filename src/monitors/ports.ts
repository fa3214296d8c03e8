import { portsOf } from "../process/ports.ts";
import { debug } from "../system/debug.ts";

interface MayListen {
  readonly run: { pid?: number } | undefined;
  setPorts(ports: number[]): void;
}

/** Brings these monitors' ports up to date. Nothing else does, so they cost nothing while no one looks. */
export async function lookUpPorts(monitors: MayListen[]): Promise<void> {
  const ports = await portsOf(monitors.flatMap(({ run }) => run?.pid ?? []));
  for (const monitor of monitors) {
    const found = ports.get(monitor.run?.pid ?? 0);
    if (found) monitor.setPorts(found);
  }
}

/** For a listing, which is still worth having without them. */
export function tryToLookUpPorts(monitors: MayListen[]): Promise<void> {
  return lookUpPorts(monitors).catch((error) => debug("ports could not be looked up", error));
}
