export default function helper(pi) {
  pi.registerCommand("test-reload", { handler: (_, ctx) => ctx.reload() });
  pi.registerCommand("test-tree", { handler: (id, ctx) => ctx.navigateTree(id) });
  pi.registerCommand("test-emit", { handler: async (name) => pi.events.emit(name, { from: "the bus" }) });
}
