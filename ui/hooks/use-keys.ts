import { type Key as InkKey, useInput, usePaste, useStdin } from "ink";
import { useEffect } from "react";
import type { Dashboard } from "../model/dashboard.ts";
import { type Key, keysOf } from "../model/keys.ts";

const NAMED_KEYS: Partial<Record<keyof InkKey, string>> = {
  upArrow: "up",
  downArrow: "down",
  leftArrow: "left",
  rightArrow: "right",
  pageUp: "pageup",
  pageDown: "pagedown",
  home: "home",
  end: "end",
  return: "enter",
  escape: "escape",
  tab: "tab",
  backspace: "backspace",
};
const WHEEL_REPORT = /\x1b\[<6([45]);\d+;\d+M/g;

/** Passes the terminal's keys, wheel and pastes to the dashboard. */
export function useKeys(dashboard: Pick<Dashboard, "press" | "paste">): void {
  useInput((input, key) => {
    if (key.eventType === "release") return;
    for (const each of translate(input, key)) dashboard.press({ ...each, isRepeat: key.eventType === "repeat" });
  });
  usePaste((text) => dashboard.paste(text));
  const { stdin } = useStdin();
  // Ink drops mouse reports, so they are picked out of what it reads.
  useEffect(() => {
    const scroll = (data: unknown): void => {
      for (const [, button] of String(data).matchAll(WHEEL_REPORT))
        dashboard.press({ name: button === "4" ? "wheelup" : "wheeldown" });
    };
    stdin.on("data", scroll);
    return () => void stdin.off("data", scroll);
  }, [stdin, dashboard]);
}

function translate(input: string, key: InkKey): Key[] {
  const named = Object.entries(NAMED_KEYS).find(([flag]) => key[flag as keyof InkKey])?.[1];
  if (named) return [{ name: named }];
  if (key.ctrl) return [{ name: `ctrl+${input}` }];
  return key.meta ? [] : keysOf(input);
}
