// A Pi extension that stands in for a model, so that the demo needs no key and no network.
import { fauxAssistantMessage, fauxProvider, fauxText, fauxToolCall } from "@earendil-works/pi-ai";

const BANNER = [
  "Demo: the model is a script. Type /monitors to watch, and /quit to leave.",
  "To use your own model: npm start -- --own-model",
];

/** On hearing something, the model takes these steps, one for each request. A step may read the last tool's result. */
const STORY = [
  {
    hears: /^Start the dev server/,
    steps: [
      {
        says: "I'll start it with plain bash, as models do. That call would never return, so watch what becomes of it.",
        calls: [["bash", { command: "npm run dev" }]],
      },
      {
        says: (result) =>
          `It has moved to the background, and listens on port ${/listens on port (\d+)/.exec(result)?.[1]}. Now the build.`,
        calls: [
          [
            "MonitorCreate",
            { command: "npm run build", description: "build", onDone: "Fix it, or follow the deploy." },
          ],
        ],
      },
      { says: "The build runs in the background, and its end will wake me." },
    ],
  },
  {
    hears: /TypeError[\s\S]*cart\.js:2/,
    steps: [
      {
        says: "The cause is 900 lines above the end, and the wake has brought it: cart.js, line 2. I'll fix that, and build again.",
        calls: [
          ["edit", { path: "cart.js", edits: [{ oldText: "item.offer.quantity", newText: "item.quantity" }] }],
          ["MonitorUpdate", { monitorId: "2", restart: true }],
        ],
      },
      { says: "Fixed, without reading the log. The build is running again." },
    ],
  },
  {
    hears: /Uploaded shop/,
    steps: [
      {
        says: "The build has passed. I'll poll the deploy with a check, which costs no turn until its answer changes.",
        calls: [["LoopCreate", { trigger: "2s", check: "node deploy-status.js", prompt: "Report on the deploy." }]],
      },
      { says: "The loop is set." },
    ],
  },
  {
    hears: /^\+?healthy$/m,
    steps: [
      { says: "The deploy is healthy, so the loop can go.", calls: [["LoopDelete", { id: "1" }]] },
      { says: "That is the end of the story: built, fixed and deployed. The dev server is still running." },
    ],
  },
  { hears: /^rolling out$/m, steps: [{ says: "The deploy is rolling out." }] },
];

const textOf = ({ content }) => (typeof content === "string" ? content : content.map((part) => part.text).join(""));

function reply({ messages }) {
  const heardAt = messages.findLastIndex(({ role }) => role === "user");
  const since = messages.slice(heardAt + 1);
  const results = since.filter(({ role }) => role === "toolResult");
  if (results.some(({ isError }) => isError)) return fauxAssistantMessage("That failed, so the story stops here.");
  const scene = STORY.find(({ hears }) => hears.test(textOf(messages[heardAt])));
  const step = scene?.steps[since.filter(({ role }) => role === "assistant").length];
  if (!step) return fauxAssistantMessage(`I am only a script, and have no answer to that. ${BANNER[1]}`);
  const says = typeof step.says === "string" ? step.says : step.says(textOf(results.at(-1)));
  const calls = (step.calls ?? []).map(([name, args]) => fauxToolCall(name, args));
  return fauxAssistantMessage([fauxText(says), ...calls], { stopReason: calls.length > 0 ? "toolUse" : "stop" });
}

export default function scriptedModel(pi) {
  const faux = fauxProvider({ provider: "demo", models: [{ id: "script" }], tokensPerSecond: 120 });
  const respond = (context) => {
    faux.appendResponses([respond]);
    return reply(context);
  };
  faux.setResponses([respond]);
  pi.registerProvider(faux.provider);
  pi.on("session_start", (_, ctx) => ctx.ui.setWidget("demo", BANNER));
}
