// A pretend deploy, which becomes healthy a while after the build.
import { readFileSync } from "node:fs";

const ageMs = Date.now() - Number(readFileSync("deployed-at", "utf8"));
console.log(ageMs > 6000 ? "healthy" : "rolling out");
