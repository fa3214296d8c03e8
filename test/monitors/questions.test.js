import { expect, test } from "vitest";
import { questionOn } from "../../src/monitors/terminal/questions.ts";

/** The cursor stands at the end of `text`. */
function look(text, rest) {
  const lines = text.split("\n");
  return {
    beforeCursor: lines.at(-1),
    lines: lines.filter(Boolean),
    isFullScreen: false,
    isCursorShown: true,
    ...rest,
  };
}

test.each([
  "Overwrite config? [y/N] ",
  "(1/2) Stage this hunk [y,n,q,a,d,j,J,g,/,e,?]? ",
  "Enter passphrase (empty for no passphrase): ",
  "Quit anyway? (y or n) ",
  "(Pdb) ",
  "(gdb) ",
  ">>> ",
  "...     ",
  "| ",
  "sqlite> ",
  "   ...> ",
  "host% ",
  "Press any key to continue...",
  "--Type <RET> for more, q to quit, c to continue without paging--",
  "--More--(12%)",
])("%j is a question by its look alone", (text) => {
  expect(questionOn(look(text), false)).toBe(text);
});

test.each([
  "",
  "Downloading... ",
  "Resolving…",
  "Compiling parser (1/3)",
  "Linking [12/40] ",
  "[====>     ]",
  "[##  ] 40%",
  "Receiving objects:  45% (450/1000)",
  "Listening on port 3000\n",
  "Why did it fail?\n",
  "> app@1.0.0 build\n",
])("%j is no question", (text) => {
  expect(questionOn(look(text), false)).toBeUndefined();
});

test.each(["Your name ", "What is your name?\n"])("%j is a question only if the terminal is being read", (text) => {
  expect(questionOn(look(text), false)).toBeUndefined();
  expect(questionOn(look(text), true)).toContain("name");
});

test.each(["◆  Select a framework:\n│  ● Vanilla\n│  ○ Vue\n└\n", "? Colour\n❯ red\n  blue\n"])(
  "%j is a menu while the cursor is hidden",
  (text) => {
    expect(questionOn(look(text, { isCursorShown: false }), false)).toBe(text.trimEnd());
    expect(questionOn(look(text), false)).toBeUndefined();
  },
);
