#!/usr/bin/env node
import { enableCompileCache } from "node:module";
import { load } from "../loader/load.js";

enableCompileCache();
try {
  const { module, install } = await load("cli");
  await module.main(install);
} catch (error) {
  console.error(`pi-monitors: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 1;
}
