/** What the agent and its scripts are told when they ask for a command that the user has typed after `!!`. */
export function privateMonitorError(id: string): Error {
  return new Error(`Monitor #${id} is the user's own, and they have chosen not to show it to you.`);
}
