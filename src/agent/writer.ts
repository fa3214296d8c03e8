import type { LoopNews } from "../loops/news.ts";
import type { MonitorNews } from "../monitors/news.ts";
import type { Writer } from "../wakes/source.ts";
import { loopExpiry, loopFire, loopReminder } from "./loop-wake.ts";
import { AUTOMATIC, messageOf } from "./message.ts";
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
  message: messageOf,
  reminder: {
    text: `${AUTOMATIC} The last wake met a provider error and is still unanswered: please deal with it now.`,
    titles: ["Trying the last wake again, after a provider error"],
  },
  withdrawal: {
    text: `${AUTOMATIC} A wake was withdrawn just now, as it no longer applies. There is nothing to do.`,
    titles: ["This wake was withdrawn, as it no longer applies"],
  },
};
