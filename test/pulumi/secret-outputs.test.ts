// A live object holds what every resource wrote to it, so its outputs are secret where any of those has a secret.
import * as pulumi from "@pulumi/pulumi";
import { configMap, service, web } from "../support/manifests";
import { js, newProject } from "../support/project";
import { TestStack } from "../support/stack";

const note = ({ apiVersion, kind, metadata }, text) => ({
  apiVersion,
  kind,
  metadata: { ...metadata, annotations: { note: text } },
});

test("outputs are secret for a writer that is declared later, was removed, or is another stack", async () => {
  const { space, project, program, outputs, stored } = await newProject({ "kubesteady:wait": false });
  const theirs = web({ name: "theirs", env: [{ name: "A", value: pulumi.secret("hunter2-theirs") }] });
  await new TestStack({ namespace: space.name, wait: false }).declare(theirs, service()).up();

  const settings = (color) => `const { Patch } = require("kubesteady");
    const settings = new KubeObject("settings", { manifest: ${js(configMap("settings", { color }))} });
    const plain = new KubeObject("plain", { manifest: ${js(configMap("plain"))} });
    new Patch("plain", { manifest: ${js(configMap("plain", { extra: "plain" }))} }, { dependsOn: plain });
    Object.assign(exports, { settings: settings.object, name: settings.metadata.name, plain: plain.object.data.key });
    exports.theirs = new Patch("theirs", { manifest: ${js(note(theirs, "a"))} }).spec;
    exports.address = new Patch("service", { manifest: ${js(note(service(), "a"))} }).spec.clusterIP;`;
  // Its name makes it wait for the object, so the program declares it after that object's outputs are known.
  const patch = `new Patch("password", { manifest: {
    apiVersion: "v1", kind: "ConfigMap", metadata: { name: settings.metadata.name }, data: { password: pulumi.secret("hunter2") },
  } });`;
  const expected = {
    settings: "[secret]",
    theirs: "[secret]",
    name: "settings",
    plain: "value",
    address: (await space.get(service())).spec.clusterIP,
  };

  program(settings("red") + patch);
  await project.up();
  // The update reads the object, with the Patch's value. That copy outlives the Patch.
  for (const source of [settings("blue") + patch, settings("blue"), settings("blue")]) {
    program(source);
    expect(await project.up()).not.toContain("hunter2");
    expect(await outputs()).toEqual(expected);
  }
  expect(await stored()).not.toContain("hunter2");
});
