const shared = {
  transform: { "\\.ts$": ["@swc/jest", { jsc: { target: "es2022", transform: { useDefineForClassFields: false } } }] },
  // Pulumi's globals outlive a test file.
  testEnvironmentOptions: { globalsCleanup: "off" },
  roots: ["<rootDir>/test"],
};

// The tests on a real node need root, so they run only when their folder is named.
const onNode = process.argv.some((word) => /\btest\/node\b/.test(word));

module.exports = {
  // Jest runs a project's setup only if some of its tests are chosen, so unit tests alone start no control plane.
  projects: [
    { ...shared, displayName: "unit", testMatch: ["**/test/unit/**/*.test.ts"] },
    {
      ...shared,
      displayName: onNode ? "node" : "sandbox",
      testMatch: onNode ? ["**/test/node/**/*.test.ts"] : ["**/*.test.ts", "!**/test/{unit,node}/**"],
      globals: { kubelet: onNode ? "real" : "stand-in" },
      globalSetup: "<rootDir>/test/support/start-sandbox.js",
      globalTeardown: "<rootDir>/test/support/stop-sandbox.js",
    },
  ],
  testSequencer: "<rootDir>/test/support/sequencer.js",
  testTimeout: 240_000,
  // Most of a test's time is spent waiting for controllers, so workers may outnumber cores.
  maxWorkers: 3,
  maxConcurrency: onNode ? 12 : 5,
};
