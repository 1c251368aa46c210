const { startSandbox } = require("../../dist/sandbox/sandbox");

// Workers inherit this environment, so no test can reach a cluster or a Pulumi account of the user's.
module.exports = async (_globalConfig, { globals: { kubelet } }) => {
  // Inside `npm run sandbox`, the tests use that one, unless they need containers.
  if (process.env.KUBESTEADY_SANDBOX && kubelet !== "real") {
    process.env.SANDBOX = process.env.KUBESTEADY_SANDBOX;
    return;
  }
  const sandbox = await startSandbox(["helm", "kustomize", "actionlint"], { kubelet });
  globalThis.sandbox = sandbox;
  for (const name of Object.keys(process.env)) {
    if (!(name in sandbox.env) || /^(GITHUB_|GH_|GITLAB_|CI_)/.test(name)) delete process.env[name];
  }
  for (const [name, value] of Object.entries(sandbox.env)) {
    if (!/^(GITHUB_|GH_|GITLAB_|CI_)/.test(name)) process.env[name] = value;
  }
  process.env.SANDBOX = sandbox.folder;
};
