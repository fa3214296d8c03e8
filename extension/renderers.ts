// How our tools and our wakes look in Pi.
import type { ExtensionAPI, Theme, ToolRenderers } from "@earendil-works/pi-coding-agent";
import type { Component } from "@mariozechner/pi-tui";
import { cleanText, oneLine } from "../src/text/text.ts";
import type { Kit } from "./kit.ts";
import { WAKE_TYPE, type WakeDetails } from "./messages.ts";

const COLLAPSED_LINES = 4;
const FENCED = /^<untrusted-output>\n([\s\S]*?)\n<\/untrusted-output>$/gm;

/** One line for the call, and the first few of the result until it is expanded. */
export function toolRenderers(name: string, summarize: (args: never) => unknown[], kit: Kit): ToolRenderers {
  return {
    renderCall(args, theme) {
      const words = summarize((args ?? {}) as never).filter(
        (word) => word !== undefined && word !== null && word !== "" && word !== false,
      );
      return clipped(kit, [
        `${theme.fg("toolTitle", theme.bold(name))} ${theme.fg("accent", oneLine(words.join(" ")))}`,
      ]);
    },
    renderResult(result, { expanded }, theme, { isError, keyHint }) {
      const text = cleanText(result.content.map((part) => (part.type === "text" ? part.text : "")).join("\n"));
      if (expanded || isError) return new kit.tui.Text(theme.fg(isError ? "error" : "toolOutput", text), 0, 0);
      const lines = text.replace(FENCED, "$1").split("\n").filter(Boolean);
      const shown = lines.slice(0, lines.length > COLLAPSED_LINES ? COLLAPSED_LINES - 1 : COLLAPSED_LINES);
      const more = `${theme.fg("muted", `… ${lines.length - shown.length} more lines,`)} ${keyHint("app.tools.expand", "to expand")}`;
      return clipped(kit, [
        ...shown.map((line) => theme.fg("toolOutput", line)),
        ...(shown.length < lines.length ? [more] : []),
      ]);
    },
  };
}

export function registerWakeCard(pi: ExtensionAPI, kit: Kit): void {
  pi.registerMessageRenderer<WakeDetails>(
    WAKE_TYPE,
    ({ content, details }, { expanded, outputPad, keyHint }, theme) => {
      const text = cleanText(typeof content === "string" ? content : "");
      const heading = theme.fg(
        "customMessageLabel",
        theme.bold(details?.digestId ? "◆ Automatic wake" : "◆ Automatic note"),
      );
      const card = new kit.tui.Box(outputPad, 0, (line) => theme.bg("customMessageBg", line));
      card.addChild(
        expanded
          ? new kit.tui.Text(`${heading}\n${theme.fg("customMessageText", text)}`, 0, 0)
          : clipped(kit, [
              `${heading}  ${keyHint("app.tools.expand", "to expand")}`,
              ...cardLines(details?.titles ?? [], text, theme),
            ]),
      );
      return card;
    },
  );
}

function cardLines(titles: string[], text: string, theme: Theme): string[] {
  const shown = titles.slice(0, COLLAPSED_LINES).map((title) => theme.fg("customMessageText", oneLine(title, 400)));
  if (titles.length > shown.length) return [...shown, theme.fg("muted", `… and ${titles.length - shown.length} more`)];
  const lastOutput = titles.length === 1 ? [...text.matchAll(FENCED)].at(-1)?.[1] : undefined;
  return [...shown, ...(lastOutput?.split("\n").slice(-2) ?? []).map((line) => theme.fg("muted", `│ ${line}`))];
}

/** A line that is too wide would crash Pi. */
function clipped({ tui }: Kit, lines: string[]): Component {
  let cache = { width: -1, lines };
  return {
    render(width) {
      if (width !== cache.width) cache = { width, lines: lines.map((line) => tui.truncateToWidth(line, width, "…")) };
      return cache.lines;
    },
    invalidate() {},
  };
}
