import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { loopRequestText } from "../../src/agent/loop-request.ts";
import type { Session } from "../session.ts";

/** Pi gives no sign when a message that we sent fails to start a run. */
const START_LIMIT_MS = 10_000;

/** Gives the model a phrase that `/loop` cannot read exactly, as the user's request to create that loop. */
export async function askForLoop(session: Session, ctx: ExtensionCommandContext, phrase: string): Promise<void> {
  const message = loopRequestText(phrase, Date.now());
  session.typedLoops.expect(message);
  if (session.isAttended) session.inBackground(sendWhenPossible(session, ctx, message));
  else await sendAndWait(session, ctx, message);
}

async function sendWhenPossible(session: Session, ctx: ExtensionCommandContext, message: string): Promise<void> {
  // Pi refuses a prompt during a compaction, which has no signal, and the run of a read-only wake has no LoopCreate.
  while (!ctx.isIdle() && (ctx.signal === undefined || session.guard.isEngaged)) {
    session.notify("The agent will be asked for this loop as soon as it is free.");
    await ctx.waitForIdle();
    if (session.closing.aborted) return;
  }
  // As with any prompt of the user's, this lifts a hold on wakes, under which the new loop would never be heard.
  session.delivery.userSpoke();
  session.pi.sendUserMessage(message, { deliverAs: "followUp" });
}

/** A print run ends as soon as the command returns. */
async function sendAndWait(session: Session, ctx: ExtensionCommandContext, message: string): Promise<void> {
  const started = new Promise<boolean>((resolve) => session.pi.on("agent_start", () => resolve(true)));
  session.pi.sendUserMessage(message, { deliverAs: "followUp" });
  const hasStarted = await Promise.race([started, sleep(START_LIMIT_MS, false, { ref: false })]);
  if (!hasStarted) throw new Error("The model could not be asked for this loop, so none was created.");
  await ctx.waitForIdle();
}
