import fc from "fast-check";
import { isKindOf, parseObjectName } from "../../../core/inspect";
import { pastRollouts } from "../../../core/inspect/past-rollouts";
import { Redactor } from "../../../core/secrets";
import { envOf, podTemplate, web } from "../../support/manifests";

const rolloutsOf = (templates, { secrets = [], numbers = templates.map((_, index) => index + 1) } = {}) => {
  const revisions = templates.map((template, index) => ({ number: numbers[index], template: podTemplate(template) }));
  return pastRollouts(web(templates.at(-1)), revisions, new Redactor(web(), secrets));
};

test("no value of an old revision is shown, but for images, resources and stamps", () => {
  const template = (value) => [
    { env: envOf(`A=${value}`, `STAKATER_TOKEN=${value}`, `image=${value}`) },
    { annotations: { image: value, resources: value } },
    { container: { args: [value], readinessProbe: { httpGet: { httpHeaders: [{ name: "a", value }] } } } },
    { pod: { initContainers: [{ name: "init", image: "busybox", command: [value] }] } },
  ];
  const templates = fc.array(fc.tuple(fc.nat(3), fc.nat(2)), { minLength: 2, maxLength: 5 });
  const property = fc.property(templates, (picks) => {
    const shown = JSON.stringify(rolloutsOf(picks.map(([which, n]) => template(`hunter${n}`)[which])));
    expect(shown).not.toContain("hunter");
  });
  fc.assert(property, { seed: 1 });
});

test("an image that the stack made secret is masked in every revision", () => {
  const secrets = [["spec", "template", "spec", "containers", { name: "app" }, "image"]];
  const [, { changes }] = rolloutsOf([{ image: "private:1" }, { image: "private:2" }], { secrets });
  expect(changes).toMatchObject([{ before: "[secret]", after: "[secret]" }]);
});

test("a removed stamp beside a real change is not needless, and a gap is not known", () => {
  const stamped = { annotations: { "kubectl.kubernetes.io/restartedAt": "now" } };
  expect(rolloutsOf([stamped, { image: "nginx:2" }])[1]).toMatchObject({ cause: "unknown", changes: { length: 2 } });
  expect(rolloutsOf([stamped, {}], { numbers: [4, 6] })).toEqual([
    { revision: 4, cause: "unknown" },
    { revision: 6, cause: "unknown" },
  ]);
});

test("a return is not dated before the revision that it ends", () => {
  const at = (minute) => `2026-01-01T00:0${minute}:00Z`;
  const notAfter = (time) => {
    const workload = web({ annotations: { a: "1" } });
    const fieldsV1 = { "f:spec": { "f:template": { "f:metadata": { "f:annotations": { "f:a": {} } } } } };
    workload.metadata.managedFields = [{ manager: "kubesteady", operation: "Apply", time, fieldsV1 }];
    const revisions = [
      { number: 2, time: at(5), template: podTemplate({ annotations: { a: "2" } }) },
      { number: 3, reused: { from: 1 }, template: workload.spec.template },
    ];
    return pastRollouts(workload, revisions, new Redactor(web(), []))[1].notAfter;
  };
  expect([notAfter(at(1)), notAfter(at(6))]).toEqual([undefined, at(6)]);
});

test.each([
  ["deploy", true],
  ["DEPLOYMENTS", true],
  ["deployment.apps", true],
  ["deployments.v1.apps", true],
  ["deployment.example.com", false],
  ["ds", false],
])("%s spells a Deployment: %s", (spelling, expected) => expect(isKindOf(spelling, web())).toBe(expected));

test.each(["", "/web", "deploy/", "a/b/c"])("%j is no object's name", (text) =>
  expect(() => parseObjectName(text)).toThrow("Write it like Deployment/web"),
);
