module.exports = {
  roots: ["<rootDir>/test"],
  testMatch: ["**/*.test.ts"],
  transform: { "\\.ts$": ["@swc/jest", { jsc: { target: "es2022", transform: { useDefineForClassFields: false } } }] },
  globalSetup: "<rootDir>/test/support/start-sandbox.js",
  globalTeardown: "<rootDir>/test/support/stop-sandbox.js",
  testSequencer: "<rootDir>/test/support/sequencer.js",
  testTimeout: 240_000,
  // Most of a test's time is spent waiting for controllers, so workers may outnumber cores.
  maxWorkers: 3,
};
