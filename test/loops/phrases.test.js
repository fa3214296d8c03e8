import { expect, test } from "vitest";
import { parseLoopCommand, parseMenuAnswers } from "../../src/loops/parse-command.ts";

const NOW = Date.parse("2027-01-04T12:00:10Z");
const lines = (text) => text.trim().split("\n");

// The phrases are model-labelled. A bar stands where the trigger ends.
const SCHEDULED = lines(`
10m | see if the PR has new comments
every 15 minutes | pull main and rebase
30 min | check disk usage
2h | summarize errors from the last 2 hours
5m | check the nightly build
*/10 * * * * | ping staging
0 9 * * mon-fri | summarize yesterday's commits
at 17:00 | write today's summary
in 45 minutes | remind me to stretch
1m | curl localhost:3000/health
5m | check that p99 is under 200ms
1h | EVERY-TIME
1h | review PR 1234
every hour | run scripts/daily.sh
20m | look at src/app.ts:12:30
3m | see whether the migration has finished
every 2 hours | triage new issues labelled bug
in 1h30m | check the backup
at 6pm | push whatever is committed
30 8 * * 1 | draft the weekly report
45s | check if port 8080 is open
`);

const FOR_THE_MODEL = lines(`
every weekday at 9am triage issues
check CI every 5m and fix failures
check the deploy hourly
every 30s for 10 minutes look at the queue
remind me in 20 minutes to push
remind me in 10 about lunch
remind me about lunch
5m remind me in 10 about lunch
5m check CI and quit when green
0 0 9 * * 1-5 write the report
0 0 9 * * MON write the report
0 */5 * * * ? poll
0 9 * * review alerts
5m check it, 3 times
5m watch the rollout until 5pm
5m check the deploy until it is green
check the deploy at 9 every day
for the next hour check the queue every 5m
3 times, check the queue every 5m
review alerts every day at 9am
every day at 9am review alerts
at 9am every day review
at 9:00 on monday review
at 9am PST post the summary
at 3 look at the queue
at 25:00 look
every 2 hours at :15 check
every monday review alerts
every second test is flaky, fix them
every hour and a half check the queue
every 30s 10m look
tomorrow at 9am check
check the deploy in 20m
5 check the deploy
0s look
5m, check the deploy
5m x3 ping the server
10m from now check the build
run the flaky test 20 times
try to fix the build, max 5 attempts
twice a day sync the fork
every few minutes look at the logs
every five minutes check CI
in half an hour look at the queue
every morning summarize new issues
check back in a bit
keep an eye on the deploy for an hour
poll the job every 2-3 minutes
check the queue every 5
on Jan 15 renew the certificate
finish the migration by friday
periodically check the disk
whenever a test fails, fix it
when the build finishes, review it
event build:done inspect it, only once
event 5m check the deploy
file:src/**/*.ts run the tests until noon
pause for 10 minutes
ping me at half past three about the release
check on the training run every 20 mins or so and log the loss
5m tail the logs for errors (stop at 6)
mon and thu at 10 send the status mail
once an hour, look for new sentry issues
keep retrying the upload, give it 3 goes
every 10m between 9 and 5 check the inbox
run the benchmarks tonight
do this 5x: run the suite and note failures
15m check the queue for the rest of the day
check the cert on the first of every month
every other day prune old branches
wait 10 minutes then check the deploy
1h check for updates, but not on weekends
at the top of the hour post stats
before end of day summarize my commits
q5m check the pods
every 5 minuts check the build
check the deploy every 5m, stop when it's live
10m poll the API, limit 6
at 9 and 17 sync the mirrors
every fifteen mins see if the job is done
check the build again in five
refactor the parser, no more than 4 iterations
2m check the pods while the rollout is running
nightly run the e2e suite
`);

const GOALS = lines(`
fix the tests until they pass
make every test in test/api pass, and commit after each one
fix the nightly build
get coverage up to 90 percent
finish the second migration
upgrade to React 19
resolve all 12 lint errors
cancel the stale orders
look at each file in src and add types
reduce the startup time
fix issue #1530
add a second endpoint for health
port the cron parser to Rust
look at 3 files and merge them
get the linter to pass on all packages
migrate the remaining 14 components to hooks
make the date picker handle time zones
work through TODO.md one item at a time
find out why login is slow and fix it
bump the version to 2.10 and update the changelog
`);

test.each(SCHEDULED)("/loop %s is scheduled", (row) => {
  const [trigger, prompt] = row.split(" | ");
  expect(parseLoopCommand(`${trigger} ${prompt}`, NOW)).toEqual({ kind: "create", request: { trigger, prompt } });
});

test.each(FOR_THE_MODEL)("/loop %s goes to the model", (phrase) => {
  expect(parseLoopCommand(phrase, NOW)).toEqual({ kind: "ask-model", phrase });
  expect(parseLoopCommand(`idle ${phrase}`, NOW).request).toEqual({ trigger: "idle", prompt: phrase });
});

test.each(GOALS)("/loop %s is a goal", (prompt) => {
  expect(parseLoopCommand(prompt, NOW)).toEqual({ kind: "create", request: { trigger: "idle", prompt } });
});

test.each([
  ["weekdays at 9", "triage", { phrase: "weekdays at 9 triage" }],
  ["hourly", "triage", { phrase: "hourly triage" }],
  ["5m", "look, 3 times", { phrase: "5m look, 3 times" }],
  ["", "look every 5m", { phrase: "look every 5m" }],
  ["", "finish", { request: { trigger: "idle", prompt: "finish" } }],
  ["idle", "cut it to 30s", { request: { trigger: "idle", prompt: "cut it to 30s" } }],
  ["build:done", "look", { request: { trigger: "build:done", prompt: "look", recurring: true } }],
])("the menu's answers %j and %j", (trigger, prompt, wanted) => {
  expect(parseMenuAnswers(trigger, prompt, NOW)).toMatchObject(wanted);
});
