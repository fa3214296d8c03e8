import { once } from "node:events";
import type { Project } from "../client/project.ts";
import { LineSplitter } from "../output/line-splitter.ts";
import { LogReader, LogTrimmedError } from "../output/log-reader.ts";
import { RESTART_MARK, restartsWithin, splitAtRestarts } from "../output/runs.ts";
import { describeBytes, logCaveats } from "../state/describe.ts";
import type { LogView } from "../state/views.ts";
import { clean } from "../text/clean.ts";

const CHUNK_BYTES = 96 * 1024;

export interface LogsOptions {
  follow?: boolean;
  lines?: number;
  raw?: boolean;
}

export async function printLogs(project: Project, id: string, { follow, lines, raw }: LogsOptions): Promise<void> {
  const source = await project.readerOf(id);
  await source.show(id);
  const splitter = new LineSplitter("");
  const print = async (blocks: Iterable<Buffer>): Promise<void> => {
    for (const block of blocks)
      if (!process.stdout.write(raw ? block : clean(block))) await once(process.stdout, "drain");
  };
  const printMark = async (): Promise<void> => {
    await print(splitter.end());
    await print([Buffer.from(`${RESTART_MARK}\n`)]);
  };
  const printWithMarks = async (chunk: Buffer, offset: number, log: LogView): Promise<void> => {
    const runs = splitAtRestarts(chunk, offset, restartsWithin(log, offset, offset + chunk.length));
    for (const [index, run] of runs.entries()) {
      if (index > 0) await printMark();
      await print(splitter.push(run));
    }
  };
  let position: number | undefined;
  let error: string | undefined;
  let missedInode: number | undefined;
  let firstEnd: number | undefined;
  for (let isDone = false; !isDone; ) {
    const { log, phase } = await source.awaitMonitor(id, position ?? -1);
    const reader = new LogReader(log);
    try {
      // The log was trimmed just now, so its offsets have to be asked for again.
      const isFirstMiss = !reader.isCurrent && missedInode !== log.inode;
      missedInode = reader.isCurrent ? undefined : log.inode;
      if (isFirstMiss) continue;
      if (position === undefined || log.error !== error)
        for (const caveat of logCaveats(log)) console.error(`pi-monitors: ${caveat}`);
      error = log.error;
      firstEnd ??= reader.end;
      const end = follow ? reader.end : firstEnd;
      position ??= lines === undefined ? reader.start : reader.startOfLastLines(lines);
      if (position < reader.start)
        console.error(`pi-monitors: The log cap dropped ${describeBytes(reader.start - position)} here`);
      for (position = Math.max(position, reader.start); position < end; position += CHUNK_BYTES) {
        const chunk = reader.read(position, Math.min(position + CHUNK_BYTES, end));
        await (raw ? print([chunk]) : printWithMarks(chunk, position, log));
      }
      position = reader.end;
      isDone = !follow || phase.status !== "running";
      if (isDone && !raw && log.restarts?.includes(end)) await printMark();
    } catch (failure) {
      // The next round goes on in the new file, and says what was dropped meanwhile.
      if (!(failure instanceof LogTrimmedError)) throw failure;
    } finally {
      reader.close();
    }
  }
  await print([splitter.unfinished()]);
}
