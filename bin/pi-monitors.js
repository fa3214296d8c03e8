#!/usr/bin/env node
import { load } from "../loader/entry.js";
import { complaintAboutNode } from "../loader/node.js";

try {
  const complaint = complaintAboutNode(process.versions.node);
  if (complaint) throw new Error(complaint);
  const { module, install } = await load("cli");
  await module.main(install);
} catch (error) {
  console.error(`pi-monitors: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 1;
}
