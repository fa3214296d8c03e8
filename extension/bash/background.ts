import type { AgentSession, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { cpuSecondsOf } from "../../src/process/cpu-time.ts";
import { serverPortsOf } from "../../src/process/server-ports.ts";
import { backgroundAfter } from "../../src/settings/background-after.ts";
import { timerClock } from "../../src/time/clock.ts";
import type { SessionContext } from "../context.ts";
import type { Kit } from "../kit.ts";
import { findAgentSession } from "../pi-internals/agent-session.ts";
import { interceptUserBash } from "../pi-internals/user-bash.ts";
import { Mover } from "./mover.ts";
import type { BashSlot } from "./slot.ts";
import { movableBashTool } from "./tool.ts";
import { runUserCommand } from "./user-command.ts";

const HINT_KEY = "pi-monitors-background";
const TOOLS_TO_READ_AND_STOP = ["MonitorOutput", "MonitorStop"];

interface BackgroundSession extends SessionContext {
  readonly kit: Kit;
  notify(message: string, level?: "info" | "warning"): void;
}

/** Lets a session's bash calls and `!` commands move to the background, and gives the user the key for that. */
export class Background {
  /** Absent in a print run, and if the user has turned this off. */
  private mover: Mover | undefined;
  private agentSession: AgentSession | undefined;
  /** Also those of another extension's tool. */
  private readonly runningCallIds = new Set<string>();
  private openDialogs = 0;

  constructor(
    private readonly session: BackgroundSession,
    private readonly slot: BashSlot,
  ) {
    const { pi, kit } = session;
    pi.on("before_agent_start", (_, { cwd }) => {
      const { mover } = this;
      if (mover) slot.offer(() => movableBashTool(pi, kit, cwd, slot, mover));
    });
    pi.on("tool_execution_start", ({ toolName, toolCallId }) => {
      if (toolName === "bash") this.runningCallIds.add(toolCallId);
    });
    pi.on("tool_execution_end", ({ toolCallId }) => void this.runningCallIds.delete(toolCallId));
    pi.on("agent_settled", () => this.runningCallIds.clear());
    pi.on("ui_prompt_start", () => void this.openDialogs++);
    pi.on("ui_prompt_end", () => {
      this.openDialogs = Math.max(this.openDialogs - 1, 0);
    });
  }

  start(ctx: ExtensionContext): void {
    const { session } = this;
    if (!session.isAttended) return;
    const isInTerminal = ctx.mode === "tui" && ctx.hasUI;
    const afterMs = backgroundAfter(isInTerminal, (message) => session.notify(message, "warning"));
    if (afterMs === "off") return;
    const mover = new Mover({
      clock: timerClock,
      afterMs,
      canModelFollow: () => TOOLS_TO_READ_AND_STOP.every((name) => session.pi.getActiveTools().includes(name)),
      cpuSecondsOf: async ({ pid }) => (pid === undefined ? 0 : cpuSecondsOf(pid)),
      hasServerPort: async ({ pid, outputExcerpt }) =>
        pid !== undefined && (await serverPortsOf(pid, outputExcerpt)).length > 0,
      move: async (call) => call.move(await session.host.own(), session.host.holder),
      showHint: (isShown) => this.showHint(isShown),
      warn: (message) => session.notify(message, "warning"),
    });
    this.mover = mover;
    this.agentSession = findAgentSession(session.pi, session.kit.AgentSession);
    if (this.agentSession) {
      interceptUserBash(this.agentSession, session.closing, (userBash) => runUserCommand(userBash, session.kit, mover));
    }
    if (!isInTerminal) return;
    const stopListening = ctx.ui.onTerminalInput((data) => this.onKey(data, ctx));
    session.closing.addEventListener("abort", stopListening);
  }

  /** Moves the running calls, or tells the user why there is none to move. */
  async moveNow(): Promise<void> {
    if (this.mover?.hasCalls) await this.mover.moveAll();
    else this.session.notify(`Nothing moved to the background: ${this.obstacle()}`, "warning");
  }

  private obstacle(): string {
    if (!this.session.isAttended) return "pi-monitors could not start, or this is a print run.";
    if (!this.mover) return "PI_MONITORS_BACKGROUND_AFTER is off.";
    if (this.agentSession?.isBashRunning)
      return "another extension handles this ! command, or this Pi does not let it move.";
    if (this.runningCallIds.size === 0) return "the agent is running no bash call.";
    if (!this.slot.confirm()) return "another extension provides the bash tool, and is in charge of its calls.";
    return "this bash call has not started yet, or is part of another tool's call.";
  }

  /** With text in the editor, or under a dialog, the key keeps its usual meaning. */
  private onKey(data: string, ctx: ExtensionContext): { consume: true } | undefined {
    const { tui } = this.session.kit;
    const isAnyRunning = this.runningCallIds.size > 0 || this.agentSession?.isBashRunning;
    if (!isAnyRunning || !tui.matchesKey(data, "ctrl+b") || tui.isKeyRelease(data)) return undefined;
    if (this.openDialogs > 0 || ctx.ui.getEditorText() !== "") return undefined;
    this.session.inBackground(this.moveNow());
    return { consume: true };
  }

  private showHint(isShown: boolean): void {
    if (this.session.closing.aborted || this.session.ctx.mode !== "tui") return;
    const { ui } = this.session.ctx;
    // tmux takes the first press for its own prefix.
    const key = process.env.TMUX ? "Ctrl+B (twice in tmux)" : "Ctrl+B";
    ui.setWidget(HINT_KEY, isShown ? [ui.theme.fg("muted", `${key} moves the command to the background`)] : undefined);
  }
}
