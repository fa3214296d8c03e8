import { basename, join, resolve } from "node:path";
import esbuild from "esbuild";

/**
 * Compiles the sources in memory. Returns the bundle's files by name, and the folders of the packages in them.
 * @param {string} root
 */
export async function compile(root) {
  const shared = /** @satisfies {import("esbuild").BuildOptions} */ ({
    absWorkingDir: root,
    outdir: "dist",
    outExtension: { ".js": ".mjs" },
    write: false,
    metafile: true,
    bundle: true,
    minifyWhitespace: true,
    format: "esm",
    platform: "node",
    target: "node22",
    jsx: "automatic",
    mainFields: ["module", "main"],
    external: ["node-pty", "@xterm/headless", "@xterm/addon-unicode-graphemes", "react-devtools-core"],
    // Ink's packages bring four more copies of this, each of which takes 25 ms to prepare its pattern for emoji.
    alias: { "string-width": "string-width" },
    // Given `fetch`, Ink's layout engine would load Node's whole HTTP client to read a data URL.
    define: { "process.env.NODE_ENV": '"production"', "process.env.DEV": '"false"', fetch: "undefined" },
    banner: { js: requireBanner(root) },
    logLevel: "silent",
  });
  const results = await Promise.all([
    esbuild.build({
      ...shared,
      entryPoints: { cli: "ui/command.ts", extension: "extension/main.ts", held: "loader/held.js" },
      splitting: true,
    }),
    // The engine is one file, so that it needs nothing of the bundle once it runs. Its lines are short because
    // Node prints the line of an uncaught error before the message.
    esbuild.build({ ...shared, entryPoints: { engine: "src/engine/main.ts" }, lineLimit: 200 }),
  ]);
  const outputs = results.flatMap(({ outputFiles }) => outputFiles);
  const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  const packages = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  return {
    files: new Map(outputs.map(({ path, text }) => [basename(path), guardLazyImports(requireBuiltins(text))])),
    packages: [...packages].map((folder) => resolve(root, folder)),
  };
}

/**
 * Importing one of Node's modules runs all its getters, and so loads each part that it would leave until it is used.
 * esbuild has no setting that turns only these imports into `require`. That itself comes from node:module.
 * @param {string} code
 */
function requireBuiltins(code) {
  return code.replaceAll(
    /\bimport\s*(\{[\w$\s,]+\}|[\w$]+)\s*from\s*("node:(?!module")[\w/]+");/g,
    (_, names, module) => `const ${names.replaceAll(/\s+as\s+/g, ":")}=require(${module});`,
  );
}

/**
 * Has each import of a chunk first put back whatever is missing of the bundle. esbuild has no hook for this.
 * @param {string} code
 */
function guardLazyImports(code) {
  const guarded = code.replaceAll(/\bimport\("\.\/[^"/]+\.mjs"\)/g, "importHeldChunk(()=>$&)");
  return guarded === code ? code : `import{importChunk as importHeldChunk}from"./held.mjs";${guarded}`;
}

/**
 * The bundle may lie far from the package, whose node_modules holds node-pty's binary. `git clean` removes that too.
 * @param {string} root
 */
function requireBanner(root) {
  return `import { createRequire as requireFrom } from "node:module";
const requireInPackage = requireFrom(${JSON.stringify(join(root, "package.json"))});
function inPackage(use) {
  return (name) => {
    try {
      return use(name);
    } catch (error) {
      if (error.code !== "MODULE_NOT_FOUND") throw error;
      throw new Error(name + " is no longer installed. Type /reload in Pi to install it", { cause: error });
    }
  };
}
const require = Object.assign(inPackage(requireInPackage), { resolve: inPackage(requireInPackage.resolve) });`;
}
