const js = require("@eslint/js");
const globals = require("globals");
const typescript = require("typescript-eslint");

/** Imports run one way: a layer may not import the layers listed for it. */
const layer = (files, above) => ({
  files,
  rules: { "no-restricted-imports": ["error", { patterns: above.map((name) => `**/${name}/*`) }] },
});
const outer = ["sdk", "cli", "sandbox", "bench"];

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
    files: ["{core,sdk,provider,cli,sandbox,bench}/**/*.ts"],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/no-floating-promises": "error",
      "@typescript-eslint/no-misused-promises": "error",
      "@typescript-eslint/await-thenable": "error",
      "@typescript-eslint/consistent-type-imports": ["error", { disallowTypeAnnotations: false }],
    },
  },
  layer(["cli/**"], ["sandbox", "bench"]),
  layer(["sdk/**"], ["cli", "sandbox", "bench"]),
  layer(["provider/**"], outer),
);
