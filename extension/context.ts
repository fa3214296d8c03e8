import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Host } from "../src/client/host.ts";
import type { Project } from "../src/client/project.ts";
import type { LeaseStatus } from "../src/protocol/lease.ts";
import type { ReadOnlyGuard } from "./guard.ts";
import type { Masking } from "./masking.ts";

/** What the parts of a session may use of it. */
export interface SessionContext {
  readonly pi: ExtensionAPI;
  readonly ctx: ExtensionContext;
  readonly host: Host;
  readonly project: Project;
  readonly status: LeaseStatus | undefined;
  readonly guard: ReadOnlyGuard;
  readonly masking: Masking;
  readonly isAttended: boolean;
  readonly closing: AbortSignal;
  inBackground(work: Promise<unknown> | undefined): void;
}
