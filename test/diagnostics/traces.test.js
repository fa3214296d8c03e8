import { expect, test } from "vitest";
import { shortenStacks } from "../../src/diagnostics/long-stacks.ts";
import { TracePicker } from "../../src/diagnostics/trace-picker.ts";
import { Pattern } from "../../src/output/pattern.ts";

const CHAINED = `Traceback (most recent call last):
  File "/srv/a.py", line 2, in load
    return table[key]
           ~~~~~^^^^^
KeyError: 'tea'

During handling of the above exception, another exception occurred:

Traceback (most recent call last):
  File "/srv/a.py", line 4, in load
    raise Missing(key)
shop.models.Missing: tea`;

const TRACES = {
  "a logged Python exception, with the one that it was raised in": ["ERROR", `ERROR request failed\n${CHAINED}`],
  "a Python traceback, by its exception": ["KeyError", CHAINED],
  "a Java exception with a message of two lines, and its cause": [
    "ERROR",
    `ERROR checkout
java.lang.IllegalStateException: no price
for tea
        at App.main(App.java:5)
Caused by: java.io.IOException: closed
        at App.read(App.java:2)
        ... 1 more`,
  ],
  "a Go panic": [
    "panic",
    `panic: boom

goroutine 7 [running]:
main.(*Cart).Total(0x0, {0x1, 0x2})
        /srv/cart.go:4 +0x1d
created by main.main in goroutine 1
        /srv/main.go:8 +0x4c`,
  ],
  "Node's code frame, and the error's fields": [
    "^Error",
    `/srv/app.js:3
  throw problem;
  ^

Error: no config
    at main (/srv/app.js:2:9) {
  code: 'ENOENT'
}`,
  ],
  "a compiler's excerpt whose source is not indented": ["error", "a.c:1:5: error: expected ';'\nint x\n    ^"],
  "a message that stands apart from its announcement": [
    "FAIL",
    ` FAIL  a.test.ts [ a.test.ts ]
Error: Transform failed with 1 error:

[PARSE_ERROR] Unexpected token
   ╭─[ a.ts:1:9 ]
   │
 1 │ let a = ;
───╯
  File: /srv/a.ts`,
  ],
  "Ruby's logged stack": ["ERROR", "E, ERROR -- : bad user (ArgumentError)\nr.rb:3:in `check'\nr.rb:9:in `<main>'"],
  "a Rust panic, by its message": ["Error", "thread 'main' panicked at s.rs:1:37:\ncalled unwrap on ParseIntError"],
  "a Rust panic": ["panicked", "thread 'main' panicked at src/main.rs:2:5:\nno tea left\nnote: run with a backtrace"],
};
const PREFIXES = ["", "api-1  | ", "2027-01-02T10:00:00.123Z ", "[web] 10:00:00 "];

function picked(pieces, match) {
  const picker = new TracePicker();
  return pieces
    .flatMap((piece) => {
      const { text, matches } = picker.pick(piece, new Pattern(match).lineStarts(piece));
      return matches.flat().map(({ start, end }) => text.slice(start, end));
    })
    .join("");
}

test.each(Object.entries(TRACES))("%s comes whole, however it arrives, and nothing around it", (_, [match, trace]) => {
  for (const prefix of PREFIXES) {
    const prefixed = (text) => `${text.replace(/^/gm, prefix)}\n`;
    const output = prefixed(`served /before\n${trace}\nserved /after\n  with detail`);
    const pattern = match.replace("^", prefix ? " " : "^");
    expect(picked([output], pattern)).toBe(prefixed(trace));
    expect(picked(output.split(/(?<=\n)/), pattern)).toBe(prefixed(trace));
  }
});

test("another service's line neither ends a trace nor joins it", () => {
  const output = "api-1  | ERROR x\ndb-1   |   checkpoint\napi-1  |   at A.b(A.java:1)\napi-1  | done\n";
  expect(picked([output], "ERROR")).toBe("api-1  | ERROR x\napi-1  |   at A.b(A.java:1)\n");
});

test("a long stack keeps its ends, and what stands between two stacks stays", () => {
  const frames = Array.from({ length: 50 }, (_, n) => `  at A.step${n}(A.java:${n})`);
  const short = [...frames.slice(0, 8), "[… 34 lines left out …]", ...frames.slice(-8)];
  const same = (line) => line;
  expect(shortenStacks(["Boom", ...frames, "Caused by: x", ...frames], same, same)).toEqual([
    "Boom",
    ...short,
    "Caused by: x",
    ...short,
  ]);
});
