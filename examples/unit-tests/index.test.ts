import * as pulumi from "@pulumi/pulumi";
import { objectsOf } from "kubesteady";
import type { DeclaredObject } from "kubesteady";

const objects: DeclaredObject[] = [];
let program: typeof import("./index");

beforeAll(async () => {
  await pulumi.runtime.setMocks({
    newResource({ name, inputs }) {
      const declared = objectsOf(inputs);
      objects.push(...declared);
      // What the server would set.
      const state = declared[0]?.kind === "Service" ? { spec: { clusterIP: "10.0.0.7" } } : {};
      return { id: name, state };
    },
    call: ({ inputs }) => inputs,
  });
  // The program runs when it is imported, so the mocks come first.
  program = await import("./index");
  // Waits until every resource is registered.
  await pulumi.runtime.disconnect();
});

const find = (kind: string) => objects.find((object) => object.kind === kind)!;

test("every container has a memory limit", () => {
  expect(find("Deployment").spec.template.spec.containers).toMatchObject([
    { resources: { limits: { memory: "128Mi" } } },
  ]);
});

test("the Service selects the Deployment's pods", () => {
  expect(find("Deployment").spec.template.metadata.labels).toMatchObject(find("Service").spec.selector);
});

test("the address is made from the Service's cluster IP", async () => {
  expect(await new Promise((resolve) => program.address.apply(resolve))).toBe("http://10.0.0.7:80");
});
