// What kept monitors add to the start of the Pi that adopts them.
import { ROOT } from "../support/world.js";
import { inWorld, median, repeat, timed } from "./measure.js";

const KEPT = 20;
const STARTS = 21;

async function start(world, packages, afterwards) {
  let pi;
  const ms = await timed(async () => (pi = await world.pi({ packages })));
  await afterwards?.(pi);
  await pi.close();
  return ms;
}

/** The three kinds of start take turns, so that they meet the same machine. */
export function adoption() {
  return inWorld((plain) =>
    inWorld(async (keeping) => {
      await repeat(KEPT, (n) => keeping.verb("run", "--keep", `echo listening; sleep 900 # ${n}`));
      await start(plain, [ROOT]);
      const rounds = await repeat(STARTS, async () => ({
        bare: await start(plain, []),
        nothingKept: await start(plain, [ROOT]),
        adopting: await start(keeping, [ROOT], (pi) => pi.showsInFooter(new RegExp(`${KEPT} kept`))),
      }));
      const middle = (kind) => median(rounds.map((round) => round[kind]));
      const row = (kind) => ({ "Pi's start, ms": middle(kind), "added, ms": middle(kind) - middle("bare") });
      return {
        "Without the extension": row("bare"),
        "With nothing kept": row("nothingKept"),
        [`With ${KEPT} kept monitors to adopt`]: row("adopting"),
      };
    }),
  );
}
