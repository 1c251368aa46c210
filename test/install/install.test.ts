// `npm run test:install`. Apart from `npm test`, since the package managers download the dependencies.
import * as fs from "node:fs";
import * as path from "node:path";
import { copyCheckout } from "../../dist/sandbox/checkout";
import { Project } from "../../dist/sandbox/project";
import { folderWith } from "../support/cluster";
import { web } from "../support/manifests";
import { js, ROOT, withStack } from "../support/project";
import { REMOTE_CLASSES, USE_PLUGIN } from "../support/remote";

jest.setTimeout(900_000);

const installed = (name) => JSON.parse(fs.readFileSync(`${ROOT}/node_modules/${name}/package.json`, "utf8")).version;
const PNPM = path.join(ROOT, "node_modules/.bin/pnpm");
const emptyFolder = () => new Project(folderWith(), { ...process.env });

// A build from git installs @pulumi/kubernetes for its types, whose script would have pulumi download a plugin.
const idle = folderWith();
fs.writeFileSync(path.join(idle, "pulumi"), "#!/bin/sh\n", { mode: 0o755 });
const withoutPulumi = { ...process.env, PATH: `${idle}${path.delimiter}${process.env.PATH}` };

async function commitAll(project) {
  await project.run("git", "init", "--quiet");
  await project.run("git", "add", "--all");
  await project.run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--message=all");
}

const urls = {};
let packed;

beforeAll(async () => {
  const source = emptyFolder();
  copyCheckout(source.folder);
  await commitAll(source);
  urls.git = `git+file://${source.folder}`;
  fs.symlinkSync(path.join(ROOT, "node_modules"), path.join(source.folder, "node_modules"));
  const listing = await source.run("npm", "pack", "--json");
  [packed] = JSON.parse(listing.slice(listing.indexOf("[")));
  urls.tarball = `file:${path.join(source.folder, packed.filename)}`;
});

test("the package holds only what users need", () => {
  const needed =
    /^(dist\/(core|sdk|provider|cli)\/.*\.(js|d\.ts)|(dist\/)?plugin\/[^/]*(?<!\.ts)|package\.json|README\.md|LICENSE|action\.yml)$/;
  const files = packed.files.map((file) => file.path);
  expect(files.filter((file) => !needed.test(file))).toEqual([]);
  expect(files).toEqual(
    expect.arrayContaining([
      "dist/cli/main.js",
      "dist/sdk/k8s/index.d.ts",
      "dist/plugin/schema.json",
      "plugin/PulumiPlugin.yaml",
      "action.yml",
    ]),
  );
});

const body = `
new KubeObject("web", { manifest: ${js(web())} });
new Manifests("rest", { files: "k8s" });
new k8s.core.v1.ConfigMap("typed", { data: { a: "1" } });`;
const imports = `import { KubeObject, Manifests } from "kubesteady";`;
const PROGRAMS = {
  // Neither optional peer is installed. Only `kubesteady/k8s` needs one, and only for its types.
  TypeScript: {
    "index.ts": `${imports}\nconst k8s = require("kubesteady/k8s");${body}`,
    "tsconfig.json": js({
      compilerOptions: { strict: true, target: "es2020", module: "commonjs", moduleResolution: "node", noEmit: true },
    }),
  },
  CommonJS: {
    "index.js": `const { KubeObject, Manifests } = require("kubesteady");\nconst k8s = require("kubesteady/k8s");${body}`,
  },
  "any language, through the plugin": {
    "index.js": `${REMOTE_CLASSES}${body.replace(/\nnew k8s.*/, "")}`,
  },
  "an ES module": { "index.js": `${imports}\nimport * as k8s from "kubesteady/k8s";${body}` },
};

test.each([
  ["TypeScript", "npm", "tarball"],
  ["CommonJS", "npm", "git"],
  ["an ES module", "npm", "tarball"],
  ["TypeScript", "pnpm", "tarball"],
  ["an ES module", "pnpm", "tarball"],
  ["any language, through the plugin", "npm", "tarball"],
])("a program in %s, installed by %s from the %s, works from a fresh clone too", async (language, manager, from) => {
  const typescript = language === "TypeScript";
  const packages = ["@pulumi/pulumi", ...(typescript ? ["typescript", "@types/node"] : [])];
  const install = ({ folder }) =>
    new Project(folder, withoutPulumi).run(manager === "pnpm" ? PNPM : manager, "install", "--prefer-offline");
  const first = emptyFolder();
  first.write({
    ...PROGRAMS[language],
    ".gitignore": "node_modules",
    "k8s/a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: { name: a }",
    "Pulumi.yaml": `name: ${path.basename(first.folder)}\nruntime: { name: nodejs, options: { typescript: ${typescript} } }\n${language.includes("plugin") ? USE_PLUGIN : ""}`,
    "package.json": js({
      type: language === "an ES module" ? "module" : undefined,
      main: typescript ? "index.ts" : "index.js",
      dependencies: { kubesteady: urls[from], ...Object.fromEntries(packages.map((name) => [name, installed(name)])) },
    }),
  });
  await install(first);
  for (const peer of ["cdk8s", "@pulumi/kubernetes"])
    expect(fs.existsSync(path.join(first.folder, "node_modules", peer))).toBe(false);
  // Without skipLibCheck, so that our declaration files are checked too.
  if (typescript) await first.run("node_modules/.bin/tsc");
  const { space } = await withStack(first, { "kubesteady:ignoreAnnotations": "^stamp$" });
  await first.up();
  await space.kubectl("rollout restart deployment/web");
  await space.stamp({ stamp: "1" });
  await commitAll(first);

  const clone = emptyFolder();
  await clone.run("git", "clone", "--quiet", first.folder, ".");
  fs.rmSync(first.folder, { recursive: true });
  await install(clone);
  const cli = (...args) => clone.run("node_modules/.bin/kubesteady", ...args);
  expect(await cli("preview", "--stack=dev", "--detailed-exitcode")).toContain("No changes.");
  expect(await cli("drift", "--stack=dev")).toContain("No drift.");
  expect(await cli("render", "k8s")).toContain("kind: ConfigMap");
  await clone.run("pulumi", "destroy", "--stack=dev", "--yes", "--skip-preview", "--refresh");
  expect(await space.get()).toBeUndefined();
});
