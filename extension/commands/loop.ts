import type { AutocompleteItem } from "@mariozechner/pi-tui";
import { LIFECYCLE_EVENTS } from "../../src/loops/events.ts";
import { messageOf } from "../../src/system/errors.ts";
import { loopsFor } from "../loops.ts";
import type { Session } from "../session.ts";
import { unfinished } from "./completion.ts";

const STARTS: Record<string, string> = {
  list: "Show the loops",
  pause: "Pause a loop: an id, or all",
  resume: "Resume a loop: an id, or all",
  stop: "Delete a loop: an id, or all",
  delete: "Delete a loop: an id, or all",
  event: "On an event: event build:done inspect the result",
  every: "On an interval: every 5m check the deploy",
  in: "Once, after a while: in 20m check the deploy",
  at: "Once, at a time: at 15:30 check the deploy",
  help: "Show every form",
};
const OWN_EVENTS = ["monitor:done", "monitor:error", "monitor:finished", "monitor:signal"];

export function registerLoopCommand(session: Session): void {
  session.pi.registerCommand("loop", {
    description: "Prompt the agent on a schedule, on an event, or until a goal is met",
    getArgumentCompletions: (typed) => complete(session, typed),
    async handler(text, ctx) {
      try {
        // The parsers and their cron library would slow every start of Pi.
        await (await import("./run-loop.ts")).runLoopCommand(session, ctx, text);
      } catch (error) {
        session.notify(messageOf(error), "error");
      }
    },
  });
}

async function complete(session: Session, typed: string): Promise<AutocompleteItem[] | null> {
  const verb = /^(\S+)\s+\S*$/.exec(typed)?.[1]?.toLowerCase();
  let items = Object.entries(STARTS).map(([word, description]) => ({ value: `${word} `, label: word, description }));
  if (verb === "event") {
    items = [...OWN_EVENTS, ...LIFECYCLE_EVENTS].map((name) => ({
      value: `event ${name} `,
      label: name,
      description: "",
    }));
  } else if (verb && ["pause", "resume", "stop", "delete", "cancel", "off"].includes(verb)) {
    const loops = (await session.host.ownClient?.call.snapshot(session.host.holder))?.loops ?? [];
    const fitting = loopsFor(verb, loops);
    items = [...fitting, { id: "all", name: "Every loop" }].map(({ id, name }) => ({
      value: `${verb} ${id}`,
      label: id,
      description: name,
    }));
  }
  return unfinished(items, typed);
}
