import { join } from "node:path";
import { LogFile } from "./log-file.ts";

/** A session's logs, which share one cap. */
export class LogFolder {
  private readonly logs = new Set<LogFile>();
  /** Never below the true total, and exact again whenever it passes the cap. */
  private usedBytes = 0;

  constructor(
    private readonly path: string,
    private readonly maxBytes: number,
  ) {}

  create(name: string): LogFile {
    const log = new LogFile(join(this.path, `${name}.log`));
    this.logs.add(log);
    return log;
  }

  append(log: LogFile, chunk: Buffer): void {
    log.append(chunk);
    this.usedBytes += chunk.length;
    while (this.usedBytes > this.maxBytes) {
      const logs = [...this.logs];
      this.usedBytes = logs.reduce((sum, each) => sum + each.keptBytes, 0);
      const largest = logs.reduce((a, b) => (b.keptBytes > a.keptBytes ? b : a));
      if (this.usedBytes <= this.maxBytes || largest.isTrimming || largest.keptBytes < 2) return;
      largest.dropOlderHalf();
    }
  }

  remove(log: LogFile): void {
    this.logs.delete(log);
    log.remove();
  }
}
