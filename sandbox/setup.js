// Installs and builds. Plain JavaScript, because it runs straight after `git clone`.
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

const root = path.join(__dirname, "..");
const modified = (file) => fs.statSync(path.join(root, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;

function run(command, args) {
  const { status } = spawnSync(command, args, { cwd: root, stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

if (modified("node_modules/.package-lock.json") < modified("package-lock.json")) {
  console.error("Installing npm packages...");
  // Without scripts: @pulumi/kubernetes would download a plugin that is never used.
  run("npm", ["ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]);
}
if (!process.argv.includes("--no-build")) {
  run(process.execPath, [path.join(root, "node_modules/typescript/bin/tsc")]);
  if (modified("dist/plugin/schema.json") < modified("dist/.tsbuildinfo"))
    run(process.execPath, ["dist/plugin/schema/write.js"]);
}
