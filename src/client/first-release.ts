// Release 0.1.0 leaves no handover in a reload. Its engine would go on for 30 s, and write to the session's loops file.
import { rmSync } from "node:fs";
import { debug } from "../system/debug.ts";
import { jsonIn, namesIn } from "../system/files.ts";
import { ownPath } from "../system/paths.ts";
import { isPrivate, removeFolder } from "../system/private-folder.ts";
import { connectEngine } from "./reach.ts";

/** Has that engine save its loops, stop its commands and leave. */
export async function endEngineOfFirstRelease(sessionId: string): Promise<void> {
  for (const name of namesIn(ownPath("sessions"))) {
    const record = jsonIn(ownPath("sessions", name)) as { id?: string; pid?: number; folder?: string } | undefined;
    if (record?.id !== sessionId || record.pid !== process.pid || !record.folder || !isPrivate(record.folder)) continue;
    const client = await connectEngine(record.folder);
    const call = client?.call as { shutdown?(): Promise<void> } | undefined;
    await call?.shutdown?.().catch((error) => debug("the engine of release 0.1.0 did not leave", error));
    client?.close();
    removeFolder(record.folder);
    rmSync(ownPath("sessions", name), { force: true });
  }
}
