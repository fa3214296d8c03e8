import type {
  ExtensionAPI,
  ExtensionContext,
  SessionEntry,
  ToolCallEvent,
  ToolCallEventResult,
} from "@earendil-works/pi-coding-agent";
import type { RunRules } from "../src/wakes/source.ts";
import { withToolsInOrder } from "./tool-order.ts";

const ENTRY_TYPE = "pi-monitors:tools";
const BUILT_IN_READERS = ["read", "grep", "find", "ls"];
const OUR_READERS = ["LoopList", "MonitorList", "MonitorOutput"];

/** Stored in Pi's session files, so its shape is a format. */
interface Entry {
  version: 1;
  before: string[];
  allowed: string[];
}

/** Keeps a read-only wake's run to reading: it hides the other tools, and blocks them should they come back. */
export class ReadOnlyGuard {
  private engaged: (Entry & NonNullable<RunRules["readOnly"]>) | undefined;

  constructor(private readonly pi: ExtensionAPI) {
    pi.on("tool_call", (event) => this.judge(event));
    pi.on("session_start", ({ reason }, ctx) => (reason === "reload" ? undefined : this.undoStoredGuard(ctx)));
    pi.on("message_end", ({ message }, ctx) => {
      if (message.role !== "system" || this.engaged || !message.toolsAdded?.length) return undefined;
      const branch = ctx.sessionManager.getBranch();
      const entry = lastEntryIn(branch)?.entry;
      const isReturn = message.toolsAdded.some(
        ({ name }) => entry?.before.includes(name) && !entry.allowed.includes(name),
      );
      const ordered = entry && isReturn ? withToolsInOrder(message, branch, entry.before) : undefined;
      return ordered && { message: ordered };
    });
    pi.on("session_tree", (_, ctx) => this.undoStoredGuard(ctx));
  }

  get isEngaged(): boolean {
    return this.engaged !== undefined;
  }

  /** Throws, with all as it was, if the guard does not take. */
  engage(rules: NonNullable<RunRules["readOnly"]>): void {
    if (this.engaged) return;
    const before = this.pi.getActiveTools();
    const ours = [...OUR_READERS, ...(rules.updatableLoopId === undefined ? [] : ["LoopUpdate"])];
    const entry: Entry = {
      version: 1,
      before,
      allowed: [...this.builtInReaders(), ...ours.filter((name) => before.includes(name))],
    };
    this.pi.appendEntry(ENTRY_TYPE, entry);
    this.engaged = { ...entry, ...rules };
    try {
      this.pi.setActiveTools(entry.allowed);
      const extra = this.pi.getActiveTools().filter((name) => !entry.allowed.includes(name));
      if (extra.length > 0) throw new Error(`Pi keeps ${extra.join(", ")} active`);
    } catch (error) {
      this.release();
      throw error;
    }
  }

  release(): void {
    const { engaged } = this;
    this.engaged = undefined;
    if (engaged) this.restore(engaged);
  }

  private judge({ toolName, input }: ToolCallEvent): ToolCallEventResult | undefined {
    if (!this.engaged) return undefined;
    const { allowed, updatableLoopId } = this.engaged;
    // Another extension can replace a built-in tool at any time.
    const isAllowed =
      allowed.includes(toolName) && (!BUILT_IN_READERS.includes(toolName) || this.builtInReaders().includes(toolName));
    if (!isAllowed)
      return {
        block: true,
        reason: `This wake is read-only, so ${toolName} is blocked. Report what you found instead.`,
      };
    if (toolName !== "LoopUpdate" || String((input as { id?: string }).id).replace(/[#\s]/g, "") === updatableLoopId)
      return undefined;
    return {
      block: true,
      reason: `This wake is read-only, so LoopUpdate works only for its own loop, #${updatableLoopId}.`,
    };
  }

  private builtInReaders(): string[] {
    const builtIn = this.pi.getAllTools().filter(({ sourceInfo }) => sourceInfo.source === "builtin");
    return builtIn.map(({ name }) => name).filter((name) => BUILT_IN_READERS.includes(name));
  }

  /** On a resume and on /tree, Pi takes up the tools that it last sent to the model, which may be the guard's. */
  private undoStoredGuard(ctx: ExtensionContext): void {
    const branch = ctx.sessionManager.getBranch();
    const { entry, at } = lastEntryIn(branch) ?? {};
    if (!entry) return;
    // Once the hidden tools have been sent again, whatever is off now is off by someone else's wish.
    const sentSince = branch
      .slice(at)
      .flatMap((each) => (each.type === "message" && each.message.role === "system" && each.message.toolsAdded) || []);
    const names = [...this.pi.getActiveTools(), ...sentSince.map(({ name }) => name)];
    if (!entry.before.some((name) => !entry.allowed.includes(name) && names.includes(name))) this.restore(entry);
  }

  /** A tool that has been registered meanwhile stays. */
  private restore({ before, allowed }: Entry): void {
    const added = this.pi.getActiveTools().filter((name) => !allowed.includes(name));
    // Pi puts the tools that stay active first, whatever order it is given.
    this.pi.setActiveTools([]);
    this.pi.setActiveTools([...new Set([...before, ...added])]);
  }
}

/** What the last read-only wake of a branch has stored, and where. */
function lastEntryIn(branch: SessionEntry[]): { entry: Entry; at: number } | undefined {
  const at = branch.findLastIndex((entry) => entry.type === "custom" && entry.customType === ENTRY_TYPE);
  const stored = branch[at];
  const entry = stored?.type === "custom" ? (stored.data as Entry) : undefined;
  return entry?.version === 1 ? { entry, at } : undefined;
}
