import { describeAll, describeEnding, describeHold, monitorLabel } from "../../src/state/describe.ts";
import { messageOf, quote } from "../../src/system/errors.ts";
import type { Session } from "../session.ts";
import { unfinished } from "./completion.ts";
import { link } from "./link.ts";

interface Verb {
  description: string;
  takesText?: boolean;
  run(session: Session, text: string): Promise<string | undefined> | string;
}

const VERBS: Record<string, Verb> = {
  run: { description: "Start a monitor: /monitors run npm test", takesText: true, run },
  list: { description: "Show monitors and loops as text", run: list },
  background: { description: "Move the running bash call to the background (Ctrl+B)", run: moveToBackground },
  mute: { description: "Hold all wakes", run: (session) => mute(session, true) },
  unmute: { description: "Deliver held wakes", run: (session) => mute(session, false) },
  link: { description: "Link the pi-monitors command into ~/.local/bin", run: ({ kit }) => link(kit.install.root) },
  help: { description: "Show this", run: help },
};

const MUTING_ONE = "/monitors mute and unmute are for all wakes. For one monitor, open /monitors and press m on it.";

export function registerMonitorsCommand(session: Session): void {
  const items = Object.entries(VERBS).map(([label, { description, takesText }]) => ({
    value: takesText ? `${label} ` : label,
    label,
    description,
  }));
  session.pi.registerCommand("monitors", {
    description: "Open the dashboard of monitors and loops (also: run, background, mute, unmute, link)",
    getArgumentCompletions: (typed) => unfinished(items, typed),
    async handler(text) {
      const [, first = "", rest = ""] = /^(\S*)\s*(.*)$/s.exec(text.trim()) ?? [];
      const word = first.toLowerCase();
      try {
        if (word === "" && session.ctx.mode === "tui")
          return await (await import("../overlay.ts")).showOverlay(session);
        const verb = Object.hasOwn(VERBS, word || "list") ? VERBS[word || "list"] : undefined;
        if (!verb) throw new Error(`/monitors does not know ${quote(word)}.\n${help()}`);
        if (rest && word.endsWith("mute")) throw new Error(MUTING_ONE);
        if (rest && !verb.takesText) throw new Error(`/monitors ${word} takes nothing after it.\n${help()}`);
        const answer = await verb.run(session, rest);
        if (answer) session.notify(answer);
      } catch (error) {
        session.notify(messageOf(error), "error");
      }
    },
  });
}

function help(): string {
  const lines = Object.entries(VERBS).map(([word, { description }]) => `/monitors ${word.padEnd(10)} ${description}`);
  return ["/monitors            Open the dashboard", ...lines].join("\n");
}

async function list(session: Session): Promise<string> {
  const snapshot = await session.project.snapshot();
  const { hold } = snapshot.wakes;
  const lines = [...describeAll(snapshot, Date.now()), ...(hold ? [describeHold(hold, Date.now())] : [])];
  return (
    lines.join("\n") ||
    "There are no monitors or loops. Ask the agent to run something in the background, or use /loop."
  );
}

async function run(session: Session, text: string): Promise<string> {
  const command = text.replace(/^--(?:\s+|$)/, "");
  if (command.startsWith("-"))
    throw new Error("/monitors run takes a command, and no options. For those, use pi-monitors run in a shell.");
  if (!command) throw new Error("Say what to run, such as: /monitors run npm test");
  await session.engineForCommands();
  const { monitor } = await session.project.start({ command, startedBy: "user" }, session.shell);
  if (monitor.phase.status === "error") throw new Error(`${monitorLabel(monitor)}: ${describeEnding(monitor.phase)}`);
  return `${monitorLabel(monitor)} has started. The agent is woken if it fails.`;
}

async function moveToBackground({ background }: Session): Promise<undefined> {
  await background.moveNow();
}

async function mute(session: Session, muted: boolean): Promise<string> {
  await (muted ? session.host.own() : session.host.ownIfNeeded());
  await session.host.inboxes.mute(muted);
  return muted ? "Wakes are held until /monitors unmute." : "Wakes are delivered again.";
}
