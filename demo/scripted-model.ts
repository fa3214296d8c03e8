// A Pi extension that stands in for a model, so that the demo needs no key and no network.
import { fauxAssistantMessage, fauxProvider, fauxText, fauxToolCall } from "@earendil-works/pi-ai";

const BANNER = [
  "Demo: the model is a script. Type /monitors to watch, and /quit to leave.",
  "To use your own model: npm start -- --own-model",
];

/** What to do on hearing something, and what to say once that is done. */
const STORY = [
  {
    hears: /^Watch this project/,
    says: "I'll start the watcher.",
    calls: [
      ["monitor", { command: "python3 watch_bugs.py", description: "bug watcher", prompt: "Fix the bug, then build." }],
    ],
    ends: "It is running, and will wake me if it finds something.",
  },
  {
    hears: /total\(\[\(5, 3\)\]\) is 8/,
    says: "The cart adds where it should multiply. I'll fix that, and build.",
    calls: [
      ["edit", { path: "cart.py", edits: [{ oldText: "price + quantity", newText: "price * quantity" }] }],
      ["MonitorCreate", { command: "python3 build.py", description: "release build", onDone: "Follow the deploy." }],
    ],
    ends: "Fixed. The build runs in the background.",
  },
  {
    hears: /Follow the deploy/,
    says: "The build has completed. I'll poll the deploy with a check, which costs no turn until it changes.",
    calls: [["LoopCreate", { trigger: "2s", check: "python3 deploy_status.py", prompt: "Report on the deploy." }]],
    ends: "The loop is set.",
  },
  { hears: /^rolling out$/m, says: "The deploy is rolling out." },
  {
    hears: /^healthy$/m,
    says: "The deploy is healthy, so the loop can go.",
    calls: [["LoopDelete", { id: "1" }]],
    ends: "That is the end of the story: bug found, fixed, built and deployed. The watcher is still running.",
  },
];

function reply({ messages }) {
  const heard = messages.findLast(({ role }) => role === "user").content;
  const text = typeof heard === "string" ? heard : heard.map((part) => part.text).join("");
  const scene = STORY.find(({ hears }) => hears.test(text));
  if (!scene) return fauxAssistantMessage(`I am only a script, and have no answer to that. ${BANNER[1]}`);
  const last = messages.findLast(({ role }) => role !== "system");
  if (last.role === "toolResult")
    return fauxAssistantMessage(last.isError ? "That failed, so the story stops here." : scene.ends);
  const calls = (scene.calls ?? []).map(([name, args]) => fauxToolCall(name, args));
  return fauxAssistantMessage([fauxText(scene.says), ...calls], { stopReason: calls.length > 0 ? "toolUse" : "stop" });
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
