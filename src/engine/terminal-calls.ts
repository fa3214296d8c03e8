import { once } from "node:events";
import type { Monitor } from "../monitors/monitor.ts";
import { type Readable, readOutput } from "../monitors/read-output.ts";
import type { Console } from "../monitors/terminal/console.ts";
import { pictureOf } from "../output/picture.ts";
import type { Local, TerminalCalls } from "../protocol/calls.ts";
import { Alarm } from "../time/alarm.ts";
import type { Clock } from "../time/clock.ts";
import { SECOND } from "../time/duration.ts";
import type { Caller } from "./caller.ts";
import { changeableBy } from "./control-calls.ts";
import type { Engine } from "./engine.ts";
import { readableBy } from "./view-calls.ts";

const LONGEST_REPLY_MS = 5 * SECOND;
/** How long a program has to be quiet for its reply to count as whole: at a prompt, and anywhere else. */
const QUIET_AT_PROMPT_MS = 200;
const QUIET_MS = 700;

export function terminalCalls(engine: Engine, caller: Caller): Local<TerminalCalls> {
  const changeable = (id: string): Monitor => changeableBy(caller, engine.monitor(id));

  function takenOver(id: string): Console | undefined {
    const { console } = engine.monitor(id);
    return console?.person === caller ? console : undefined;
  }

  return {
    previewInput: (id, input) => changeable(id).requireConsole().preview(input),
    typeInto: (id, input) => changeable(id).type(input),
    converse: (id, input, ticket) =>
      caller.cancellable(ticket, async (signal) => {
        const monitor = changeable(id);
        const console = monitor.requireConsole();
        const isEntered = !input.keys || input.end === true || /(?:Enter|C-[cdjm])\s*$/i.test(input.keys);
        const awaitsPrompt = isEntered && console.isAtPrompt;
        const logEnd = monitor.log.view().end;
        await monitor.type(input);
        await untilSettled(monitor, console, awaitsPrompt, engine.clock, signal);
        const reply: Readable = {
          ...readableBy(caller, monitor),
          tail() {
            const { lines, isWhole } = console.screen.reply();
            const unshown = monitor.log.view().end - logEnd - Buffer.byteLength(lines.join("\r\n"));
            return {
              lines: monitor.log.view().end > logEnd ? lines : [],
              earlierBytes: isWhole ? 0 : Math.max(unshown, 1),
            };
          },
        };
        return readOutput(reply, { replyTo: logEnd, tail: 400 }, engine.clock, signal);
      }),

    takeOver(id, columns, rows) {
      const monitor = engine.monitor(id);
      monitor.requireConsole().takeOver(caller, columns, rows);
    },
    typeAsPerson: (id, text) => takenOver(id)?.typeAsPerson(text),
    nextPicture: (id, seenVersion) =>
      caller.cancellable(undefined, async (signal) => {
        const monitor = engine.monitor(id);
        while (takenOver(id)?.version === seenVersion) await once(monitor, "moved", { signal });
        const console = takenOver(id);
        return console && { version: console.version, ...pictureOf(console.screen) };
      }),
    handBack: () => handBack(engine, caller),
  };
}

/** Gives the agent back whatever terminal this client has taken over. */
export function handBack(engine: Engine, caller: Caller): void {
  for (const { console, outbox } of engine.monitors.all) {
    if (console?.person !== caller) continue;
    console.handBack();
    outbox.remark("handed-back");
  }
}

/** A program that was at a prompt has replied when it is at one again, however long it is quiet on the way. */
async function untilSettled(
  monitor: Monitor,
  console: Console,
  awaitsPrompt: boolean,
  clock: Clock,
  signal: AbortSignal,
): Promise<void> {
  const { promise, resolve } = Promise.withResolvers<void>();
  const done = (): void => resolve();
  const longQuiet = new Alarm(clock, done);
  const shortQuiet = new Alarm(clock, () => {
    if (monitor.run && console.isAtPrompt) done();
    else if (!awaitsPrompt && monitor.run) longQuiet.setIn(QUIET_MS - QUIET_AT_PROMPT_MS);
  });
  const moved = (): void => {
    if (!monitor.isRunning || console.isWaitingForInput || signal.aborted) done();
    longQuiet.clear();
    shortQuiet.setIn(QUIET_AT_PROMPT_MS);
  };
  const cancelLimit = clock.after(LONGEST_REPLY_MS, done);
  const stopListening = monitor.onMove(moved);
  signal.addEventListener("abort", done);
  moved();
  await promise;
  for (const alarm of [longQuiet, shortQuiet]) alarm.clear();
  cancelLimit();
  stopListening();
  signal.removeEventListener("abort", done);
}
