// Builds the console into the Python package. With --check, it fails if the committed build differs.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";

const STATIC = "../src/moothall/server/console/static";

const { outputFiles, metafile } = await build({
  entryPoints: { console: "src/main.tsx", shared: "src/shared.tsx" },
  outdir: STATIC,
  alias: { react: "preact/compat", "react-dom": "preact/compat" },
  target: ["chrome111", "firefox115", "safari16.4"],
  bundle: true,
  minify: true,
  legalComments: "none",
  metafile: true,
  write: false,
});

/** Return the licence of every package that is in the bundle. */
function licences() {
  const sources = Object.keys(metafile.inputs);
  const packages = sources.flatMap(
    (path) => path.match(/^node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [],
  );
  return [...new Set(packages)].sort().map((folder) => {
    const file = readdirSync(folder)
      .sort()
      .find((name) => /^licen[cs]e/i.test(name));
    const read = (name) => readFileSync(join(folder, name), "utf8").trim();
    // A package without the file has its notice at the top of its script.
    const text = file ? read(file) : read(JSON.parse(read("package.json")).main).split("*/")[0];
    return `${folder.replace("node_modules/", "")}\n\n${text}\n`;
  });
}

// A shared page holds the script inline, where `<!--` would hide the script's end from the parser.
const escapeForInlining = (text) => text.replaceAll("<!--", "<\\x21--");

const files = new Map([
  ...outputFiles.map((file) => [basename(file.path), escapeForInlining(file.text)]),
  ...readdirSync("public").map((name) => [name, readFileSync(join("public", name), "utf8")]),
  ["LICENCES.txt", licences().join("\n\n").replaceAll("\r", "")],
]);

for (const [name, text] of files) {
  const path = join(STATIC, name);
  if (!process.argv.includes("--check")) {
    mkdirSync(STATIC, { recursive: true });
    writeFileSync(path, text);
  } else if (!existsSync(path) || readFileSync(path, "utf8") !== text) {
    console.error(`${name} does not match its source. Run: make console`);
    process.exitCode = 1;
  }
}
