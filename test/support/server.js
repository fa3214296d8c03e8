/** What a test passes to MonitorCreate for a server whose errors are the lines that it adds to `app.log`. */
export const SERVER = { command: "tail -n +1 -F app.log", description: "dev server", match: "^ERROR" };
export const KEPT_SERVER = { ...SERVER, keep: true };
