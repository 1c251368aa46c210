// The examples that check a program: with Jest, and with a policy pack.
import * as fs from "node:fs";
import * as path from "node:path";
import { Project } from "../../dist/sandbox/project";
import { configMap, web } from "../support/manifests";
import { js, newProject, ROOT } from "../support/project";

function copyOf(name) {
  const project = Project.create(process.env.SANDBOX, { ...process.env, KUBECONFIG: "/no/such/kubeconfig" });
  const filter = (file) => !file.endsWith("node_modules");
  fs.cpSync(path.join(ROOT, "examples", name), project.folder, { recursive: true, filter });
  fs.symlinkSync(path.join(ROOT, "node_modules/@swc"), path.join(project.folder, "node_modules/@swc"));
  return project;
}

test("the Jest example passes with no cluster", async () => {
  const { code, output } = await copyOf("unit-tests").attempt("node", [
    path.join(ROOT, "node_modules/jest/bin/jest.js"),
  ]);
  expect([code, output]).toEqual([0, expect.stringContaining("3 passed")]);
});

test("the policy pack sees the objects of every kind of resource, secret ones too, before they are written", async () => {
  const { space, project, program, pulumi } = await newProject();
  project.env.PULUMI_NODEJS_TRANSPILE_ONLY = "true";
  const privileged = (name) => web({ name, container: { securityContext: { privileged: true } } });
  program(`
    const secret = ${js(privileged("secret"))};
    secret.spec.template.spec.containers[0].image = pulumi.secret("hunter2");
    new Manifests("set", { objects: [${js(configMap("fine"))}, ${js(privileged("plain"))}, secret] });
    new (require("kubesteady/k8s").apps.v1.Deployment)("typed", ${js(privileged("typed"))});`);
  const pack = ["--policy-pack", copyOf("policy-pack").folder];
  const { code, output } = await pulumi("up", "--yes", "--diff", ...pack);
  expect(code).not.toBe(0);
  for (const name of ["plain", "secret", "typed"]) expect(output).toContain(`Deployment ${name} has the privileged`);
  expect(output).not.toMatch(/hunter2|__program/);
  expect(await space.get(configMap("fine"))).toBeUndefined();
});
