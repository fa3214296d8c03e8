import { onTestFinished } from "vitest";
import { World } from "./world.js";

/** A world that lasts until the end of the test that asks for it. */
export async function newWorld() {
  const world = await World.create();
  onTestFinished(() => world.close());
  return world;
}
