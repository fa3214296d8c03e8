#!/usr/bin/env node
import { load } from "../loader/entry.js";
import { complaintAboutNode } from "../loader/node.js";
import { complaintAboutSystem } from "../loader/system.js";

try {
  const complaint = complaintAboutSystem() ?? complaintAboutNode(process.versions.node);
  if (complaint) throw new Error(complaint);
  const { module, install } = await load("cli");
  await module.main(install);
} catch (error) {
  console.error(`pi-monitors: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 1;
}
