const js = require("@eslint/js");
const globals = require("globals");
const typescript = require("typescript-eslint");

/** What each folder may import. A folder names only those above it, so there can be no cycle. */
const CORE = {
  model: [],
  kinds: ["model"],
  rules: ["model", "kinds"],
  secrets: ["model", "kinds"],
  merge: ["model", "kinds", "rules", "secrets"],
  kube: ["model", "kinds"],
  sources: ["model", "kinds", "rules", "secrets", "kube"],
  plan: ["model", "kinds", "rules", "secrets", "merge", "kube"],
  apply: ["model", "kinds", "rules", "secrets", "merge", "kube"],
  report: ["model", "kinds", "rules", "secrets"],
};
const TOP = {
  core: [],
  provider: ["core"],
  sdk: ["core", "provider"],
  cli: ["core", "provider"],
  sandbox: ["core", "provider", "sdk", "cli"],
  bench: ["core", "provider", "sdk", "cli", "sandbox"],
};

/** Forbids relative imports that climb out to any folder of `table` but `folder` and those that it may import. */
function othersIn(table, folder) {
  const names = Object.keys(table).filter((name) => name !== folder && !table[folder].includes(name));
  return {
    regex: `^(\\.\\./)+(${names.join("|")})(/|$)`,
    message: `${folder} may not import this. See eslint.config.js.`,
  };
}

const FRONT_DOOR = { regex: "^(\\.\\./)+core/", message: "Import from core's front door, core/index.ts." };
const NO_PULUMI = { regex: "^@pulumi/", message: "core knows nothing of Pulumi." };
const NO_OWN_DOOR = { regex: "^\\.\\.(/\\.\\.)*(/index)?$", message: "Inside core, import the module itself." };

const restrict = (files, ...patterns) => ({
  files: [files],
  rules: { "no-restricted-imports": ["error", { patterns }] },
});

module.exports = typescript.config(
  { ignores: ["dist", ".cache", "**/node_modules"] },
  js.configs.recommended,
  { languageOptions: { globals: { ...globals.node, ...globals.jest } } },
  {
    files: ["**/*.ts"],
    extends: [typescript.configs.recommended],
    rules: { "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true }] },
  },
  {
    files: [`{${Object.keys(TOP)}}/**/*.ts`],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/no-floating-promises": "error",
      "@typescript-eslint/no-misused-promises": "error",
      "@typescript-eslint/await-thenable": "error",
      "@typescript-eslint/consistent-type-imports": ["error", { disallowTypeAnnotations: false }],
    },
  },
  ...Object.keys(TOP).map((folder) => restrict(`${folder}/**`, othersIn(TOP, folder), FRONT_DOOR)),
  ...Object.keys(CORE).map((folder) =>
    restrict(`core/${folder}/**`, othersIn(CORE, folder), othersIn(TOP, "core"), NO_PULUMI, NO_OWN_DOOR),
  ),
);
