import { runProgram } from "../src/cli/program.ts";
import { locateByWish } from "../src/client/follower.ts";
import type { Install } from "../src/system/paths.ts";

/** The entry of the `pi-monitors` command. React loads only for the verbs that show a screen. */
export function main(install: Install): Promise<void> {
  return runProgram(install, {
    dashboard: async (wish) => (await import("./full-screen.tsx")).showFullScreen(locateByWish(wish), install),
    async demo() {
      const [{ withDemoSession }, { showFullScreen }] = await Promise.all([
        import("../src/cli/demo.ts"),
        import("./full-screen.tsx"),
      ]);
      await withDemoSession(install, (target) => showFullScreen(async () => [target], install));
    },
  });
}
