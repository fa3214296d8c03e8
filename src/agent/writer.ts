import type { LoopNews } from "../loops/news.ts";
import type { MonitorNews } from "../monitors/news.ts";
import type { Writer } from "../wakes/source.ts";
import { loopExpiry, loopFire, loopReminder } from "./loop-wake.ts";
import { ROOM_BYTES, sectionBytes } from "./message.ts";
import { monitorNote } from "./monitor-note.ts";
import { monitorWake } from "./monitor-wake.ts";

export type News = MonitorNews | LoopNews;

export const writer: Writer<News> = {
  section(news) {
    switch (news.kind) {
      case "monitor-wake":
        return monitorWake(news);
      case "monitor-note":
        return monitorNote(news);
      case "loop-fire":
        return loopFire(news.loop, news.pending, news.isLast);
      case "loop-reminder":
        return loopReminder(news.loop);
      case "loop-expiry":
        return loopExpiry(news.loop, news.pending);
    }
  },
  bytesOf: sectionBytes,
  roomBytes: ROOM_BYTES,
  reminder: {
    title: "Trying the last wake again, after a provider error",
    paragraphs: ["It is still unanswered: please deal with it now."],
  },
};
