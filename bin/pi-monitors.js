#!/usr/bin/env node
import { load } from "../loader/load.js";

try {
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  if (major < 22 || (major === 22 && minor < 19)) {
    throw new Error(`This is Node ${process.versions.node}. Put Node 22.19 or later first on your PATH.`);
  }
  const { module, install } = await load("cli");
  await module.main(install);
} catch (error) {
  console.error(`pi-monitors: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 1;
}
