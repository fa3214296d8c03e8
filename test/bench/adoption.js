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

const server = (n) => `echo listening; sleep 900 # ${n}`;

async function keepInOnePi(world) {
  const pi = await world.pi({ packages: [ROOT] });
  await repeat(KEPT, (n) => pi.use("MonitorCreate", { command: server(n), keep: true }));
  await pi.close();
}

/** These share one engine. */
const keepFromShell = (world) => repeat(KEPT, (n) => world.verb("run", "--keep", server(n)));

/** The kinds of start take turns, so that they meet the same machine. */
function compare(keep) {
  return inWorld((plain) =>
    inWorld(async (keeping) => {
      await keep(keeping);
      await start(plain, [ROOT]);
      const rounds = await repeat(STARTS, async () => ({
        plain: await start(plain, [ROOT]),
        adopting: await start(keeping, [ROOT], (pi) => pi.showsInFooter(new RegExp(`${KEPT} kept`))),
      }));
      const middle = (kind) => median(rounds.map((round) => round[kind]));
      return { "Pi's start, ms": middle("adopting"), "with nothing kept, ms": middle("plain") };
    }),
  );
}

export async function adoption() {
  return {
    [`${KEPT} monitors that one Pi has kept`]: await compare(keepInOnePi),
    [`${KEPT} monitors from \`run --keep\``]: await compare(keepFromShell),
  };
}
