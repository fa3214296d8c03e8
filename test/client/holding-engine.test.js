import { expect, test } from "vitest";
import { Project } from "../../src/client/project.ts";
import { EngineGone } from "../../src/protocol/wire.ts";

/** A client whose engine records whether it is held. `hasLeft`: it went away as the first call was on its way. */
function clientOf({ hasLeft }) {
  const client = {
    isHeld: false,
    closed: Promise.resolve(),
    cancellable(signal, start) {
      signal.addEventListener("abort", () => {
        client.isHeld = false;
      });
      return start(1);
    },
    call: {
      async stay() {
        if (hasLeft) throw new EngineGone();
        client.isHeld = true;
      },
      async hello() {
        if (hasLeft) throw new EngineGone();
      },
    },
  };
  return client;
}

function projectWith(...clients) {
  const next = async () => clients.shift();
  return new Project({
    project: "/no/such/project",
    listing: { folder: "/no/such/folder" },
    own: next,
    ownIfNeeded: next,
  });
}

test("an engine is held while the work goes on, and no longer", async () => {
  const client = clientOf({ hasLeft: false });
  expect(await projectWith(client).holdingEngineOf("1", async () => client.isHeld)).toBe(true);
  expect(client.isHeld).toBe(false);
});

test("if the engine has left just now, the work is done with its successor", async () => {
  const successor = clientOf({ hasLeft: false });
  const project = projectWith(clientOf({ hasLeft: true }), successor);
  expect(await project.holdingEngineOf("1", async () => successor.isHeld)).toBe(true);
});
