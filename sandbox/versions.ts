// `npm run test:versions`: the tests that touch a cluster, on the oldest Kubernetes and on the newest Node and SDK.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import { copyCheckout } from "./checkout";
import { CACHE, installPackage, ROOT } from "./tools";

function run(cwd: string, env: NodeJS.ProcessEnv, program: string, ...args: string[]): void {
  execFileSync(program, args, { cwd, env: { ...process.env, ...env }, stdio: "inherit" });
}

const JEST = ["node_modules/jest/bin/jest.js", "test/cluster", "test/pulumi", "test/package", "test/examples"];

const RUNS: Record<string, () => void> = {
  kubernetes: () => run(ROOT, { SANDBOX_KUBERNETES: "1.29" }, "node", ...JEST),
  node() {
    // A copy, so that the checkout keeps the packages of its lock file.
    const copy = path.join(CACHE, "newest");
    fs.rmSync(copy, { recursive: true, force: true });
    copyCheckout(copy);
    fs.symlinkSync(CACHE, path.join(copy, ".cache"));
    const env = { PATH: `${path.join(installPackage("nodejs=24"), "bin")}${path.delimiter}${process.env.PATH}` };
    run(
      copy,
      env,
      "npm",
      "install",
      "--ignore-scripts",
      "--no-audit",
      "--no-fund",
      "--save-dev",
      "@pulumi/pulumi@latest",
    );
    run(copy, env, "npm", "run", "build");
    run(
      copy,
      env,
      "node",
      "--print",
      '`Node ${process.version}, @pulumi/pulumi ${require("@pulumi/pulumi/package.json").version}`',
    );
    run(copy, env, "node", ...JEST);
  },
};

const chosen = process.argv.slice(2);
for (const name of chosen.length > 0 ? chosen : Object.keys(RUNS)) {
  try {
    if (!RUNS[name]) throw new Error(`choose from ${Object.keys(RUNS).join(", ")}`);
    RUNS[name]();
    console.log(`${name}: passed`);
  } catch (error) {
    console.error(`${name}: failed: ${(error as Error).message}`);
    process.exitCode = 1;
  }
}
