import { claim, configMap, web } from "../../support/manifests";
import { APP, deployed } from "../../support/stack";

const notesOf = (plans) => plans.flatMap(({ notes = [] }) => notes);

test("a rule that is one slip from applying gets a warning with the near miss, and an idle one gets none", async () => {
  const { space, stack } = await deployed([web(), configMap("settings")]);
  await space.editContainer({ image: "nginx:keel" }, "keel");
  await space.stamp({ "mesh.example.com/id": "7" });
  const warningsFor = async (config) => {
    stack.config = { namespace: space.name, wait: false, ...config };
    const notes = notesOf(await stack.preview());
    expect(notesOf(await stack.drift())).toEqual(notes);
    return notes;
  };
  const fields = [`${APP}.image`];
  for (const [rule, text] of [
    [{ match: { kind: "Deploymnet" }, fields }, "kind: Deploymnet matches nothing. Did you mean Deployment?"],
    [{ match: { name: "wbe" }, fields }, "Did you mean web?"],
    [{ fields: ["spec.template.spec.container[name=app].image"] }, `Did you mean ${APP}.image?`],
    [{ fields: ["spec.template.spec.containers[name=ap].image"] }, `Did you mean ${APP}.image?`],
    [{ fields, managers: ["Keel"] }, "managers: Keel matches nothing. Did you mean keel?"],
  ]) {
    expect(await warningsFor({ rules: [rule] })).toEqual([expect.stringContaining(text)]);
  }
  expect(await warningsFor({ ignoreAnnotations: ["^mseh\\.example\\.com/"] })).toEqual([
    expect.stringContaining("Did you mean mesh.example.com/id?"),
  ]);
  const idle = [
    { match: { kind: "StatefulSet" }, fields },
    { match: { name: "web-2" }, retain: true },
    { fields: ["spec.template.spec.initContainers[*].image", "data.generated"], managers: ["flux"] },
  ];
  expect(await warningsFor({ rules: idle, ignoreLabels: ["^cost\\.example\\.com/"] })).toEqual([]);
});

test("a misspelt retain rule is named while its object is declared, and beside its delete", async () => {
  const rules = [{ allowDestroy: true }, { match: { name: "dta" }, retain: true }];
  const { stack } = await deployed([claim(), configMap("c")], { rules });
  const warning = expect.stringMatching(/rules\[1\].*Did you mean data\?.*does not retain/);
  expect(await stack.preview()).toMatchObject([{ name: "data", action: "none", notes: [warning] }]);
  const [plan] = await stack.declare(configMap("c")).preview();
  expect([plan.action, plan.notes]).toEqual(["delete", expect.arrayContaining([warning])]);
});

test("a rule for another resource's object is no slip", async () => {
  const { stack } = await deployed([]);
  stack.program = { a: { objects: [configMap("cache")] }, b: { objects: [configMap("caches")] } };
  await stack.up();
  stack.config.rules = [{ match: { name: "caches" }, retain: true }];
  expect(notesOf(await stack.preview())).toEqual([]);
});
