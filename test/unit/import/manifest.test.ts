import fc from "fast-check";
import { manifestOf } from "../../../core/import/manifest";
import { Draft } from "../../../core/merge/draft";
import { normalize } from "../../../core/merge/normalize";
import { combine, RuleSet } from "../../../core/rules";
import { parseDocuments } from "../../../core/sources";
import { printYaml } from "../../../core/sources/yaml";
import { web } from "../../support/manifests";

const pick = (...values) => fc.constantFrom(...values);
const some = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const text = fc.oneof(
  fc.string({ unit: "binary" }),
  pick("yes", "010", "1e3", "1:30", "<<", "~", " a\n", "\u2028 ", "\u0085"),
);

const live = fc
  .record({
    replicas: pick(0, 1, 2),
    annotations: some({ note: text, "kubectl.kubernetes.io/restartedAt": pick("now") }),
    container: some({
      args: fc.array(text, { minLength: 1 }),
      imagePullPolicy: pick("Always", "IfNotPresent"),
      resources: pick({}, { limits: { cpu: "1" } }),
      env: fc.subarray([{ name: "A" }, { name: "STAKATER_A_CONFIGMAP", value: "1" }], { minLength: 1 }),
      ports: pick([
        { containerPort: 53, protocol: "TCP" },
        { containerPort: 53, protocol: "UDP" },
      ]),
      livenessProbe: some({ periodSeconds: pick(5, 10) }).map((probe) => ({
        ...probe,
        httpGet: { path: "/", port: 80 },
      })),
    }),
    pod: some({
      dnsPolicy: pick("ClusterFirst", "Default"),
      enableServiceLinks: fc.boolean(),
      securityContext: pick({}, { runAsNonRoot: false }),
      volumes: pick([{ name: "a", emptyDir: {} }], [{ name: "a", downwardAPI: { defaultMode: 420 } }]),
    }),
  })
  .map((options) => JSON.parse(JSON.stringify(web({ ...options, metadata: { namespace: "shop", uid: "1" } }))));

test("the planner finds nothing to change or report in the file that is written for any workload", () => {
  const rules = new RuleSet(combine()).for({ ...web(), name: "web" });
  const property = fc.property(live, (object) => {
    const [{ value: manifest }] = parseDocuments(printYaml(manifestOf(object, rules).manifest), "file");
    expect(JSON.stringify(manifest)).not.toMatch(/restartedAt|STAKATER|ClusterFirst|IfNotPresent|"uid"/);
    expect(manifest.spec.template.spec.volumes).toEqual(object.spec.template.spec.volumes);
    const plan = new Draft(normalize({ manifest }, "shop"), undefined, object, rules).describe();
    expect([plan.changes, plan.kept.filter(({ reason }) => reason !== "rule")]).toEqual([[], []]);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
