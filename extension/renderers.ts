// How our tools and our wakes look in Pi. Until they are expanded, they show what a person wants to know.
import type { ExtensionAPI, Theme, ToolRenderers } from "@earendil-works/pi-coding-agent";
import type { Component } from "@mariozechner/pi-tui";
import type { Brief } from "../src/agent/brief.ts";
import { cleanText, oneLine } from "../src/text/text.ts";
import type { Kit } from "./kit.ts";
import { WAKE_TYPE, type WakeDetails } from "./messages.ts";

const MOST_SECTIONS = 5;

/** One line for the call, and a few for its result. */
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
    renderResult(result, { expanded, isPartial }, theme, { isError, keyHint }) {
      const text = cleanText(result.content.map((part) => (part.type === "text" ? part.text : "")).join("\n"));
      if (expanded || isError) return new kit.tui.Text(theme.fg(isError ? "error" : "toolOutput", text), 0, 0);
      // Another extension's hook may have replaced the details.
      const brief = (result.details as { brief?: Brief } | undefined)?.brief;
      const { items = [], output = [] } = brief ?? { items: text.split("\n", isPartial ? undefined : 1) };
      const lines = [...items.map((item) => theme.fg("toolOutput", item)), ...quoted(output, theme)];
      const isWhole = lines.length >= text.split("\n").length;
      return clipped(kit, isWhole ? lines : [...lines, keyHint("app.tools.expand", "to expand")]);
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
              ...cardLines(details?.titles ?? [], details?.briefs ?? [], theme),
            ]),
      );
      return card;
    },
  );
}

function cardLines(titles: string[], briefs: Brief[], theme: Theme): string[] {
  const lines = titles.slice(0, MOST_SECTIONS).flatMap((title, index) => {
    const { items = [], output = [] } = briefs[index] ?? {};
    return [
      theme.fg("customMessageText", oneLine(title, 400)),
      ...items.map((item) => theme.fg("customMessageText", `  ${oneLine(item, 400)}`)),
      ...quoted(titles.length > 2 ? output.slice(0, 1) : output, theme),
    ];
  });
  const more = titles.length - MOST_SECTIONS;
  return more > 0 ? [...lines, theme.fg("muted", `… and ${more} more`)] : lines;
}

function quoted(output: string[], theme: Theme): string[] {
  return output.map((line) => theme.fg("muted", `│ ${cleanText(line).replaceAll("\n", " ")}`));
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
