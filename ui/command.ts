import { runProgram } from "../src/cli/program.ts";
import { whoAsks } from "../src/client/asker.ts";
import { Follower } from "../src/client/follower.ts";
import { Scope } from "../src/client/scope.ts";
import type { Install } from "../src/system/paths.ts";

/** The entry of the `pi-monitors` command. React loads only for the verbs that show a screen. */
export function main(install: Install): Promise<void> {
  async function show(scope: Scope): Promise<void> {
    // First, so that the engines work on their answers while React loads.
    const follower = new Follower(scope, install.bundle, whoAsks());
    try {
      await (await import("./full-screen.tsx")).showFullScreen(follower);
    } finally {
      follower.close();
    }
  }
  return runProgram(install, {
    dashboard: (wish, showsAll) => show(Scope.wished(wish, showsAll)),
    async demo() {
      if (!process.stdout.isTTY || !process.stdin.isTTY) throw new Error("The demo needs a terminal.");
      const { withDemoSessions } = await import("../src/cli/demo.ts");
      await withDemoSessions(install, (targets) => show(Scope.among(targets)));
    },
  });
}
