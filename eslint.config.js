const js = require("@eslint/js");
const globals = require("globals");
const typescript = require("typescript-eslint");

/** What each folder may import. */
const CORE = {
  model: [],
  kinds: ["model"],
  rules: ["model", "kinds"],
  secrets: ["model", "kinds"],
  shown: ["model", "kinds", "secrets"],
  merge: ["model", "kinds", "rules", "secrets"],
  kube: ["model", "kinds"],
  graph: ["model", "kinds", "kube"],
  health: ["model", "kinds", "rules", "kube", "graph"],
  sources: ["model", "kinds", "rules", "secrets", "kube"],
  plan: ["model", "kinds", "rules", "secrets", "merge", "kube", "graph"],
  helm: ["model", "kinds", "rules", "secrets", "merge", "kube", "graph", "sources", "plan"],
  set: ["model", "kinds", "rules", "secrets", "shown", "merge", "kube", "graph", "plan", "helm"],
  patch: ["model", "kinds", "rules", "secrets", "merge", "kube", "graph", "plan"],
  rollback: ["model", "kinds", "rules", "secrets", "merge", "kube", "graph", "plan", "helm", "set", "patch"],
  inspect: ["model", "kinds", "rules", "secrets", "merge", "kube", "graph", "health", "plan"],
  import: ["model", "kinds", "rules", "merge", "kube", "graph", "sources", "inspect"],
  apply: ["model", "kinds", "rules", "secrets", "shown", "merge", "kube", "graph", "health"],
  report: ["model", "kinds", "rules", "secrets", "shown"],
};
const TOP = {
  core: [],
  provider: ["core"],
  sdk: ["core", "provider"],
  plugin: ["core", "provider", "sdk"],
  cli: ["core", "provider"],
  sandbox: ["core", "provider", "sdk", "cli"],
  bench: ["core", "provider", "sdk", "cli", "sandbox"],
};

// A folder may import only those above it in its table, so no two can import each other.
for (const table of [CORE, TOP]) {
  const folders = Object.keys(table);
  for (const [index, folder] of folders.entries()) {
    const below = table[folder].find((other) => !folders.slice(0, index).includes(other));
    if (below) throw new Error(`eslint.config.js: ${folder} may not import ${below}, which is not listed above it.`);
  }
}

/** Forbids relative imports that climb out to any folder of `table` but `folder` and those that it may import. */
function othersIn(table, folder) {
  const names = Object.keys(table).filter((name) => name !== folder && !table[folder].includes(name));
  return {
    regex: `^(\\.\\./)+(${names.join("|")})(/|$)`,
    message: `${folder} may not import this. See eslint.config.js.`,
  };
}

const ENTRY_POINTS = { regex: "^(\\.\\./)+core/\\w+/", message: "Import from the folder's index.ts." };
const NO_PULUMI = { regex: "^@pulumi/", message: "core knows nothing of Pulumi." };
const NO_ENTRY_POINTS = {
  regex: `^(\\.\\./)+(${Object.keys(CORE).join("|")})$`,
  message: "Inside core, import the module itself.",
};

const PERMIT = {
  selector:
    ":matches(TSAsExpression, TSTypeAssertion) TSTypeReference[typeName.name=/^(Permit|DeleteOperation|ReplaceOperation)$/]",
  message: "Only the gate makes a Permit. Ask it, with askGate.",
};
const DELETE_REQUEST = {
  selector:
    ":matches(Literal[value=/^delete$/i], TemplateElement[value.raw=/^delete$/i]):matches(CallExpression[callee.property.name='request'] *, [value='DELETE'])",
  message: "Delete through Cluster.delete, which takes a Permit.",
};
const forbid = (files, ...selectors) => ({
  files: [files],
  rules: { "no-restricted-syntax": ["error", ...selectors] },
});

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
      "@typescript-eslint/no-non-null-assertion": "error",
      "@typescript-eslint/consistent-type-imports": ["error", { disallowTypeAnnotations: false }],
    },
  },
  forbid("{core,provider,sdk,plugin,cli}/**", PERMIT, DELETE_REQUEST),
  forbid("core/plan/removal/gate.ts", DELETE_REQUEST),
  forbid("core/kube/cluster.ts", PERMIT),
  ...Object.keys(TOP).map((folder) => restrict(`${folder}/**`, othersIn(TOP, folder), ENTRY_POINTS)),
  ...Object.keys(CORE).map((folder) =>
    restrict(`core/${folder}/**`, othersIn(CORE, folder), othersIn(TOP, "core"), NO_PULUMI, NO_ENTRY_POINTS),
  ),
);
