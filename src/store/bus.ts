import { EventEmitter } from "node:events";

/** How the parts of the engine say what has happened, without knowing who listens. */
export class Bus extends EventEmitter<{
  /** A monitor, a loop or a wake is in a new state. */
  changed: [];
  /** Something that only a viewer cares about has moved: output, or progress. */
  moved: [];
  /** One of our own events, for loops and for other extensions. */
  event: [name: string, payload: Record<string, unknown>];
  /** Something that the user should be told. */
  warning: [message: string];
}> {}
