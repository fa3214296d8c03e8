/** What to tell the user if pi-monitors cannot run on this system. It needs process groups, signals and Unix sockets. */
export function complaintAboutSystem() {
  if (process.platform !== "win32") return undefined;
  return "Windows is not supported outside WSL, so monitors and loops are off. Run Pi inside WSL to use them.";
}
