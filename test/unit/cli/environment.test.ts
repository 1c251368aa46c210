// ESC needs Pulumi Cloud, so a script stands in for `pulumi env open`.
import * as fs from "node:fs";
import * as path from "node:path";
import { applyEnvironment } from "../../../cli/environment";
import { Stack } from "../../../cli/stack";
import { folderWith } from "../../support/files";

const original = { ...process.env };
afterEach(() => {
  for (const name of ["KUBECONFIG", "PATH", "REGION", "LATER"]) {
    if (name in original) process.env[name] = original[name];
    else delete process.env[name];
  }
});

function stackWith(environment, name = "dev") {
  const cwd = folderWith({
    "Pulumi.yaml": "name: shop\nstackConfigDir: stacks",
    "stacks/Pulumi.dev.yaml": `\ufeffenvironment: ${JSON.stringify(environment)}\r\n`,
    "bin/pulumi": '#!/bin/sh\ncat "environments/$3" 2>/dev/null || { echo "error: [404] Not Found" >&2; exit 1; }',
    "environments/k8s/prod": { files: { KUBECONFIG: "prod's" }, environmentVariables: { REGION: "east", LATER: "no" } },
    "environments/k8s/later": { environmentVariables: { LATER: "yes" } },
    "environments/acme/k8s/prod": { environmentVariables: { KUBECONFIG: "/acme" } },
  });
  fs.chmodSync(path.join(cwd, "bin/pulumi"), 0o755);
  process.env.PATH = `${cwd}/bin${path.delimiter}${original.PATH}`;
  return new Stack({ cwd, stack: name });
}

test("the imports' variables are set in order, and a file is for its owner alone", async () => {
  await applyEnvironment(stackWith(["k8s/prod", "k8s/later"]));
  const { KUBECONFIG, REGION, LATER } = process.env;
  expect([fs.readFileSync(KUBECONFIG, "utf8"), REGION, LATER]).toEqual(["prod's", "east", "yes"]);
  expect(fs.statSync(KUBECONFIG).mode & 0o077).toBe(0);
  fs.rmSync(path.dirname(KUBECONFIG), { recursive: true });
});

test("an environment is looked up in the stack's organization, and the stack's own values win", async () => {
  const values = { environmentVariables: { REGION: "west", LATER: "${computed}" } };
  await applyEnvironment(stackWith({ imports: ["k8s/prod", { unused: { merge: false } }], values }, "acme/shop/dev"));
  expect([process.env.KUBECONFIG, process.env.REGION, process.env.LATER]).toEqual(["/acme", "west", undefined]);
});

test.each([
  [["gone"], /environment gone cannot be opened: \[404\]/],
  [{ values: { files: { KUBECONFIG: "${cluster.kubeconfig}" } } }, /computes KUBECONFIG.*import that/],
])("%j stops with the way out", (environment, message) =>
  expect(applyEnvironment(stackWith(environment))).rejects.toThrow(message),
);
