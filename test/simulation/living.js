/** The doors of the simulated processes that are alive. */
export const livingDoors = new Set();
