import { expect, test } from "vitest";
import { movedResult, whyOutputMayBeLate } from "../../src/agent/moved-call.ts";

test.each([
  ["npm run dev | head -50", /`\| head` holds lines back/],
  ["npm test 2>&1|tail -n 20", /`\| tail`/],
  ["make |& grep error | sort", /`\| sort`/],
  ["bash -lc 'make | tail'", /`\| tail`/],
  ["python3 -u train.py | grep loss", /`\| grep`/],
  ["npm run dev > dev.log 2>&1", /redirects/],
  ["cd app && make &>>build.log", /redirects/],
  ['make >"build log"', /redirects/],
  ["python3 -m http.server", /Python buffers/],
  ["cd api && .venv/bin/python3.12 app.py", /Python buffers/],
  ["./manage.py runserver", /Python buffers/],
  ["uv run serve", /Python buffers/],
  ["python3 - <<'END'\nprint(1 > 0)\nEND", /Python buffers/],
  ["ruby worker.rb", /ruby buffers/],
])("the output of %j may be late", (command, reason) => {
  expect(whyOutputMayBeLate(command)).toMatch(reason);
});

test.each([
  "npm run dev",
  "npm test 2>&1",
  "make 2>/dev/null",
  "make >&2",
  "make || tail build.log",
  "make | tee build.log",
  "make | header-check",
  "tail -F app.log | grep --line-buffered ERROR",
  "vitest -t 'head|tail'",
  'node -e "setInterval(() => console.log(1), 1000)"',
  "kill $(pgrep vite | head -1); vite",
  "echo $$ > pid; vite",
  "cat > notes <<END\na | sort\nEND\nvite",
  "vite # not python | head",
  "while (( n > 0 )); do work; done",
  "python3 -u app.py",
  "PYTHONUNBUFFERED=1 flask run",
  "cd python-client && npm test",
])("nothing in %j holds its output back", (command) => {
  expect(whyOutputMayBeLate(command)).toBeUndefined();
});

const resultOf = (command, hasPrinted) => movedResult("", hasPrinted, { id: "1", command, startedAt: 0 }, 4000);

test("a moved call's result gives the reason that its command shows", () => {
  expect(resultOf("make | tail", true)).toMatch(/`\| tail` holds lines back/);
});

test("a moved call that has printed nothing is said to be buffering perhaps", () => {
  expect(resultOf("./train.sh", false)).toMatch(/some programs buffer/);
});

test("a moved call that prints gets no word about its log", () => {
  expect(resultOf("./train.sh", true)).not.toMatch(/log/);
});
