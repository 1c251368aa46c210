import { widgets } from "../../support/manifests";
import { deployed } from "../../support/stack";

test("CRDs that drop a stored version are refused with one way out, which works", async () => {
  const { space, stack } = await deployed([]);
  const crds = ["a", "b"].map((group) => widgets(`${space.name}${group}`).crd);
  const withVersions = (...names) =>
    crds.map((crd) => {
      const versions = names.map((name) => ({ ...crd.spec.versions[0], name, storage: name === names.at(-1) }));
      return { ...crd, spec: { ...crd.spec, versions } };
    });
  await stack.declare(...withVersions("v1")).up();

  const { message } = await stack
    .declare(...withVersions("v2"))
    .preview()
    .catch((error) => error);
  expect(message).not.toContain("Fix the manifest");
  expect(message.match(/^CustomResourceDefinition .*storedVersions/gm)).toHaveLength(2);
  const commands = message.match(/(?<=kubectl )patch crd .*/g);
  expect(commands).toHaveLength(1);

  await stack.declare(...withVersions("v1", "v2")).up();
  for (const { metadata } of crds)
    await space.kubectl(commands[0].replace("CRD", metadata.name).replace("NEW_VERSION", "v2").replaceAll("'", ""));
  await stack.declare(...withVersions("v2")).converge();
});
