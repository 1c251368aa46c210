const shared = {
  transform: { "\\.ts$": ["@swc/jest", { jsc: { target: "es2022", transform: { useDefineForClassFields: false } } }] },
  // Pulumi's globals outlive a test file.
  testEnvironmentOptions: { globalsCleanup: "off" },
  roots: ["<rootDir>/test"],
};

module.exports = {
  // Jest runs a project's setup only if some of its tests are chosen, so unit tests alone start no control plane.
  projects: [
    { ...shared, displayName: "unit", testMatch: ["**/test/unit/**/*.test.ts"] },
    {
      ...shared,
      displayName: "sandbox",
      testMatch: ["**/*.test.ts", "!**/test/unit/**"],
      globalSetup: "<rootDir>/test/support/start-sandbox.js",
      globalTeardown: "<rootDir>/test/support/stop-sandbox.js",
    },
  ],
  testSequencer: "<rootDir>/test/support/sequencer.js",
  testTimeout: 240_000,
  // Most of a test's time is spent waiting for controllers, so workers may outnumber cores.
  maxWorkers: 3,
};
