import { readFileSync } from "node:fs";
import { join } from "node:path";

/** Like many servers, it takes a while to save after SIGTERM, and takes a second SIGTERM for "quit now". */
const SERVER = `
const note = (event) => require("node:fs").appendFileSync("events", event + "\\n");
let isSaving = false;
process.on("SIGTERM", () => {
  note("SIGTERM");
  if (isSaving) process.exit(1);
  isSaving = true;
  setTimeout(() => {
    note("saved");
    process.exit();
  }, Number(process.argv[2] ?? 500));
});
setInterval(() => {}, 60_000);
console.log("server is up");
`;

export const SAVED_ONCE = ["SIGTERM", "saved"];

/** Writes the server into a rig's or a world's project, as `server.js` and as the scripts `start` and `exec`. */
export function writeSavingServer(project) {
  project.write("server.js", SERVER);
  project.write("events", "");
  project.write("package.json", JSON.stringify({ scripts: { start: "node server.js", exec: "exec node server.js" } }));
}

export function serverEvents(project) {
  return readFileSync(join(project.cwd, "events"), "utf8").split("\n").filter(Boolean);
}
