// The projects that `pi-monitors demo` shows.
import type { LoopRequest } from "../loops/request.ts";
import type { MonitorRequest } from "../monitors/spec.ts";
import { quoteForShell } from "../process/quoting.ts";

/** A shell script, saved under the name that its command runs. */
type SampleMonitor = MonitorRequest & { command: string; script: string; isMuted?: boolean };

export interface SampleProject {
  folder: string;
  session?: string;
  monitors: SampleMonitor[];
  /** A goal with `blockedBy` is paused as blocked when it first fires. */
  loops: (LoopRequest & { blockedBy?: string })[];
}

/** Holds a free port on this machine, and serves nothing. */
const LISTEN = `${quoteForShell(process.execPath)} -e 'require("net").createServer((s) => s.destroy()).listen(0, "127.0.0.1")' &`;

export const SAMPLE_PROJECTS: SampleProject[] = [
  {
    folder: "shop",
    session: "checkout rewrite",
    monitors: [
      {
        description: "dev server",
        command: "serve",
        match: " 500 ",
        script: String.raw`${LISTEN}
n=0; while :; do
for path in /api/items /api/cart /assets/app.js /api/users/7 /health; do
  n=$((n + 1)); status='\033[32m200'; [ $((n % 47)) = 0 ] && status='\033[31m500'
  printf "%s  GET %-16s $status\033[0m  %3d ms\n" "$(date +%T)" $path $((n * n % 89 + 3))
  sleep 0.$((n / 6 % 3 == 0 ? n % 9 : 1))
done; done`,
      },
      {
        description: "release build",
        command: "build --release",
        onDone: "Publish the release.",
        script: `for n in $(seq 120); do echo "compiled module $n"
echo '{"progress":{"current":'$n',"total":120,"message":"module '$n'"}}'; sleep 0.$((n / 7 % 4 + 1)); done`,
      },
      {
        description: "unit tests",
        command: "run-tests --all",
        onDone: "Fix what failed.",
        script: `for name in cart pricing search; do echo "ok   $name"; sleep 0.5; done
echo "AssertionError: expected 42, got 41"; echo "     at checkout.test.js:17"; echo "3 passed, 1 failed"; exit 1`,
      },
    ],
    loops: [
      { trigger: "idle", prompt: "Migrate the orders table", blockedBy: "I need the staging password" },
      { trigger: "20s", prompt: "Check the deploy", check: "date +'healthy since %H:%M'" },
    ],
  },
  {
    folder: "api",
    monitors: [
      {
        description: "type check",
        command: "check-types --watch",
        match: "error TS",
        script: String.raw`while :; do
printf '\033[2J'; echo "src/user.ts(12,5): error TS2339: Property 'mail' does not exist on type 'User'."; sleep 40
printf '\033[2J'; echo "Found 0 errors. Watching for file changes."; sleep 10; done`,
      },
      {
        description: "migrations",
        command: "migrate",
        terminal: true,
        script: `echo 'Press t to answer, and Ctrl+] to come back.'
while printf 'Apply 3 migrations? [y/N] '; read -r answer; do echo "You answered: $answer"; done`,
      },
      { description: "lint", command: "lint src", script: "echo 'Checked 214 files.'; sleep 1; echo 'No problems.'" },
    ],
    loops: [],
  },
  {
    folder: "blog",
    monitors: [
      { description: "preview", command: "preview", script: `${LISTEN}\necho 'Serving 48 pages.'; wait` },
      {
        description: "comments",
        command: "watch-comments",
        watch: true,
        isMuted: true,
        script: 'n=0; while :; do n=$((n + 1)); echo "New comment on post $((n * 7 % 48 + 1))"; sleep 4; done',
      },
    ],
    loops: [{ trigger: "0 9 * * 1-5", prompt: "Review the drafts", readOnly: true }],
  },
];
