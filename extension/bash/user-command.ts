import { movedUserCommand } from "../../src/agent/moved-call.ts";
import { timerClock } from "../../src/time/clock.ts";
import type { Kit } from "../kit.ts";
import type { UserBash, UserBashResult } from "../pi-internals/user-bash.ts";
import { BashCall } from "./call.ts";
import type { Mover } from "./mover.ts";

/** Runs the user's `!` or `!!` command with Pi's own code, in such a way that the user can move it to the background. */
export async function runUserCommand(userBash: UserBash, kit: Kit, mover: Mover): Promise<UserBashResult> {
  const { command, shellPath, isExcludedFromContext } = userBash;
  const call = new BashCall({ command, typedWith: isExcludedFromContext ? "!!" : "!" }, timerClock);
  const operations = call.operations(kit.createLocalBashOperations({ shellPath }));
  const note = (): string => (call.monitor ? movedUserCommand(call.monitor, Date.now()) : "");
  let result: UserBashResult | undefined;
  try {
    result = await mover.during(call, () => userBash.execute(operations, note));
    return result;
  } finally {
    // The engine reads no new output until it has the earlier one, so it gets that even if Pi fails to record.
    if (call.monitor) call.passOnEarlier(result?.fullOutputPath);
  }
}
