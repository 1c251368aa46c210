// `kubesteady preview` and `drift` on a stack that the real @pulumi/kubernetes deploys. RECORD=1 renews the recording.
import * as fs from "node:fs";
import * as path from "node:path";
import { readEvents } from "../../cli/events";
import { web } from "../support/manifests";
import { describeWith } from "../support/programs";
import { newProject } from "../support/project";
import { CHART, expectDrift, expectPreview, meddle, programAt, RECORDING, RULES } from "../support/pulumi-kubernetes";

/** Bulky or particular to one run, and of no use to the replay. */
const UNRECORDED =
  /^(managedFields|status|__inputs|sourcePosition|stackTrace|created|modified|creationTimestamp|customTimeouts|parent|propertyDependencies)$/;

async function record(project, namespace) {
  const log = path.join(project.folder, "events");
  const args = ["preview", "--json", `--event-log=${log}`];
  const { steps } = JSON.parse((await project.attempt("pulumi", args, { PULUMI_DEBUG_COMMANDS: "true" })).stdout);
  const { deployment } = JSON.parse(await project.run("pulumi", "stack", "export", "--show-secrets"));
  const previewed = [...(await readEvents(log)).previewedOutputs].filter(([urn]) => !urn.includes(":Release::"));
  const recording = { resources: deployment.resources, steps: steps.filter(({ op }) => op !== "same"), previewed };
  const text = JSON.stringify(recording, (key, value) => {
    if (value?.type?.endsWith?.(":Release")) return { urn: value.urn, type: value.type, custom: true };
    return UNRECORDED.test(key) ? undefined : value;
  });
  fs.writeFileSync(
    RECORDING,
    `${text.replaceAll(namespace, "NAMESPACE").replaceAll(path.basename(project.folder), "shop")}\n`,
  );
}

describeWith(["pulumi-resource-kubernetes"], "a stack that stays on pulumi-kubernetes", () => {
  test("drift and preview tell what is so, and the provider's up does what the preview said", async () => {
    const { space, project, cli, plan } = await newProject({ "kubesteady:rules": RULES }, CHART);
    project.write({ "index.js": programAt(1, space.name) });
    await project.up();
    await meddle(space);
    const drift = await cli("drift --format=json");
    expectDrift(JSON.parse(drift.stdout));
    expect(drift.code).toBe(2);

    project.write({ "index.js": programAt(2, space.name) });
    if (process.env.RECORD) await record(project, space.name);
    const report = await plan();
    expectPreview(report);
    expect(report.other).toContainEqual({ urn: expect.stringMatching(/::web$/), op: "update" });

    const names = ["web", "api", "steady"];
    const specs = () => Promise.all(names.map(async (name) => (await space.get(web({ name }))).spec));
    const before = await specs();
    await project.up();
    const rolled = ({ template }, index) => JSON.stringify(template) !== JSON.stringify(before[index].template);
    const after = await specs();
    expect([after.map(rolled), after.map(({ replicas }) => replicas)]).toEqual([
      [true, true, false],
      [1, 1, 2],
    ]);
    await project.run("kubectl", "delete", "namespace", space.name, "--wait=false");
  }, 600_000);
});
