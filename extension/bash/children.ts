// Pi's `exec` does not tell which process it starts. Node announces each, and the right one reports to `onData`.
import { ChildProcess } from "node:child_process";
import { channel } from "node:diagnostics_channel";

const children = channel("child_process");
const IS_ANNOUNCING = Symbol.for("pi-monitors.announces-children");

/** Returns how to stop looking. */
export function findChild(onData: (data: Buffer) => void, found: (child: ChildProcess) => void): () => void {
  if (process.versions.bun) announceAsNodeDoes();
  const consider = (message: unknown): void => {
    const child = (message as { process: ChildProcess }).process;
    queueMicrotask(() => child.stdout?.listeners("data").includes(onData) && found(child));
  };
  children.subscribe(consider);
  return () => children.unsubscribe(consider);
}

/** Bun, on which a compiled Pi runs, announces no child. The mark outlasts a reload. */
function announceAsNodeDoes(): void {
  const prototype = ChildProcess.prototype as unknown as { spawn(options: unknown): unknown; [IS_ANNOUNCING]?: true };
  if (prototype[IS_ANNOUNCING]) return;
  prototype[IS_ANNOUNCING] = true;
  const { spawn } = prototype;
  prototype.spawn = function (options) {
    children.publish({ process: this });
    return spawn.call(this, options);
  };
}
