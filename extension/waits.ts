import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Project } from "../src/client/project.ts";
import { tailOfRun } from "../src/output/tail.ts";
import { debug } from "../src/system/debug.ts";
import { cut } from "../src/text/text.ts";
import { roughDuration, SECOND } from "../src/time/duration.ts";
import type { Call } from "./tools/define.ts";

const MESSAGE_CHECK_MS = 50;
const LATEST_LINE_BYTES = 4096;
const LATEST_LINE_LENGTH = 300;

interface Wait<Result> {
  project: Project;
  monitorId: string;
  /** Waits until `signal` aborts at the latest. */
  wait(signal: AbortSignal): Promise<Result>;
  /** The answer as things stand. */
  giveWay(): Promise<Result>;
}

/** The tool calls that wait for a monitor: they show how it is going, and return when the user sends a message. */
export class Waits {
  /** A message can lie in Pi's queue for a whole run, and must end only the waits of one turn. */
  private message: "none" | "sent" | "heeded" = "none";

  constructor(pi: ExtensionAPI) {
    pi.on("input", ({ source }) => {
      if (source !== "extension") this.message = "sent";
    });
    pi.on("turn_end", () => {
      if (this.message === "heeded") this.message = "none";
    });
  }

  async during<Result>(call: Call, { project, monitorId, wait, giveWay }: Wait<Result>): Promise<Result> {
    const interruption = new AbortController();
    const began = performance.now();
    let isOver = false;
    // Pi queues a message only after all input hooks, and returning before that would not show it to the model.
    const checking = setInterval(() => {
      if (this.message === "none" || !call.ctx.hasPendingMessages()) return;
      this.message = "heeded";
      interruption.abort();
    }, MESSAGE_CHECK_MS);
    const show = async (): Promise<void> => {
      const { log } = await (await project.readerOf(monitorId)).awaitMonitor(monitorId, -1);
      const latest = tailOfRun(log, 5, LATEST_LINE_BYTES).findLast((line) => line.trim() !== "") ?? "";
      if (!isOver)
        call.show(`Waiting, ${roughDuration(performance.now() - began)} so far\n${cut(latest, LATEST_LINE_LENGTH)}`);
    };
    const showing = setInterval(() => show().catch((error) => debug("a wait could not be shown", error)), SECOND);
    try {
      return await wait(AbortSignal.any([interruption.signal, ...(call.signal ? [call.signal] : [])]));
    } catch (error) {
      if (!interruption.signal.aborted || call.signal?.aborted) throw error;
      return await giveWay();
    } finally {
      isOver = true;
      clearInterval(checking);
      clearInterval(showing);
    }
  }
}
