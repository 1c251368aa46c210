// Random sequences of program edits, restarts, stamps, hand edits, ups and rollbacks on the real API server.
// MODEL_STEPS and MODEL_SEED choose another run; `npm run test:model` is the long one.
import fc from "fast-check";
import { formatPath } from "../../../core/model/path";
import { diff } from "../../../core/merge/diff";
import { stripServerFields } from "../../../core/merge/normalize";
import { Ownership } from "../../../core/merge/ownership";
import { environmentOf } from "../../../core/merge/repeats";
import { configMap, envOf, web } from "../../support/manifests";
import { deployed, paths, RESTARTED_AT } from "../../support/stack";

const STEPS = Number(process.env.MODEL_STEPS ?? 150);
const SEED = Number(process.env.MODEL_SEED ?? 1);
const EPISODE = 50;

const pick = (...values) => fc.constantFrom(...values);
const digit = pick("1", "2", "3");
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 3 });
const map = (...keys) => fc.dictionary(pick(...keys), digit, { noNullPrototype: true });
const entry = fc.tuple(pick("A", "B", "C"), pick("1", "2", "", "$(A)x", "$(B)y")).map((pair) => pair.join("="));
const probe = pick(
  { httpGet: { port: 80 } },
  { tcpSocket: { port: 80 } },
  { exec: { command: ["true"] }, periodSeconds: 5 },
);

const PROGRAM = {
  image: pick("nginx:1", "nginx:2", "nginx:3"),
  replicas: maybe(pick(1, 2)),
  env: fc.array(entry, { maxLength: 4 }),
  annotations: map("plain", "ruled/a", RESTARTED_AT),
  objectLabels: map("team", "ruled/a"),
  cpu: maybe(pick("500m", 0.5, "1000m")),
  probe: maybe(probe),
  args: maybe(fc.array(digit, { maxLength: 2 })),
  sidecar: fc.boolean(),
  strategy: maybe(pick({ type: "Recreate" }, { rollingUpdate: { maxSurge: 2 } }, {})),
  nodeSelector: maybe(map("zone", "disk")),
  tolerations: maybe(
    fc.array(fc.record({ key: digit, operator: pick("Exists") }, { noNullPrototype: true }), { maxLength: 2 }),
  ),
  account: maybe(pick("default")),
  data: map("a", "b", "c"),
};

function manifests(p) {
  const deployment = web({
    image: p.image,
    replicas: p.replicas,
    env: envOf(...p.env),
    annotations: p.annotations,
    metadata: { labels: p.objectLabels },
    container: { resources: p.cpu && { limits: { cpu: p.cpu } }, livenessProbe: p.probe, args: p.args },
    pod: { nodeSelector: p.nodeSelector, tolerations: p.tolerations, serviceAccountName: p.account },
    spec: { strategy: p.strategy },
  });
  if (p.sidecar) deployment.spec.template.spec.containers.push({ name: "side", image: "envoy:1" });
  return [deployment, configMap("c", p.data)];
}

const container = (fields) => pod({ containers: [{ name: "app", ...fields }] });
const pod = (spec) => ({ spec: { template: { spec } } });
const handEdit = fc.oneof(
  digit.map((n) => container({ image: `hand:${n}` })),
  fc.tuple(pick("A", "B", "HAND"), digit).map(([name, value]) => container({ env: [{ name, value }] })),
  pick("A", "B").map((name) => container({ env: [{ name, $patch: "delete" }] })),
  pick(
    container({ args: ["hand"] }),
    container({ resources: { limits: { cpu: "2" } } }),
    container({ resources: null }),
    container({ livenessProbe: null }),
  ),
  probe.map((handler) => container({ livenessProbe: { $patch: "replace", ...handler } })),
  pick(
    pod({ nodeSelector: { hand: "1" } }),
    pod({ nodeSelector: null }),
    pod({ tolerations: [{ operator: "Exists" }] }),
    pod({ containers: [{ name: "mesh", image: "mesh:1" }] }),
  ),
  pick(
    { spec: { replicas: 3 } },
    { spec: { strategy: { type: "Recreate", rollingUpdate: null } } },
    { metadata: { labels: { team: null, hand: "1" } } },
  ),
  pick("plain", "unlisted").chain((key) =>
    pick(null, "hand").map((value) => ({ spec: { template: { metadata: { annotations: { [key]: value } } } } })),
  ),
);

const step = fc.oneof(
  {
    weight: 5,
    arbitrary: pick(...Object.keys(PROGRAM)).chain((key) => PROGRAM[key].map((value) => ({ edit: { [key]: value } }))),
  },
  { weight: 2, arbitrary: pick(RESTARTED_AT, "listed/stamp", "ruled/a", "ruled/b").map((stamp) => ({ stamp })) },
  {
    weight: 1,
    arbitrary: pick({ reload: true }, { move: true }, { data: { a: "hand", extra: "hand" } }, { data: { b: null } }),
  },
  { weight: 3, arbitrary: handEdit.map((hand) => ({ hand })) },
  { weight: 4, arbitrary: pick({ up: true }) },
);

const episode = fc.record({
  program: fc.record(PROGRAM),
  undeclared: pick("report", "remove", "keep"),
  revertManagers: pick([], ["kubectl-edit"]),
  adopted: fc.boolean(),
  steps: fc.array(step, { minLength: EPISODE, maxLength: EPISODE }),
});

const episodes = fc.sample(episode, { seed: SEED, numRuns: Math.ceil(STEPS / EPISODE) });

test.each(episodes.map((value, index) => [index, value]))(
  `seed ${SEED}, episode %i`,
  async (_index, { steps, adopted, program: first, ...settings }) => {
    let program = first;
    const { space, stack } = await deployed([], {
      ...settings,
      adopt: true,
      ignoreAnnotations: ["^listed/"],
      rules: [{ annotations: ["^ruled/"] }],
    });
    if (adopted) await space.create(manifests(program)[0], "helm");
    await stack.declare(...manifests(program)).converge();
    let [applied, resource] = [program, "app"];
    /** What others stamped, and no up may change. */
    const stamps = {};
    let reloaded;

    /** The up fails at its last write, and everything is as it was before. */
    async function rollBack() {
      const observe = async () => {
        const [{ metadata, spec }, { data }] = [await space.get(), await space.get(configMap("c"))];
        // A manager's time is that of its last write to any field. No up waits here, so pods get ready when they will.
        const plans = JSON.stringify([await stack.drift(), await stack.preview()], (key, value) =>
          key === "time" || key === "unhealthy" ? undefined : value,
        );
        return { labels: metadata.labels, spec, data, plans: JSON.parse(plans) };
      };
      const declare = (...more) =>
        (stack.program = { [resource]: { objects: [...manifests(program), ...more], onFailure: "rollback" } });
      declare();
      const before = await observe();
      declare({
        apiVersion: "admissionregistration.k8s.io/v1",
        kind: "ValidatingWebhookConfiguration",
        metadata: { name: space.name },
        typo: 1,
      });
      await expect(stack.up()).rejects.toThrow(/typo[^]*(Rolled back|none was rolled back)/);
      declare();
      expect(await observe()).toEqual(before);
    }

    async function up() {
      const old = await space.get();
      const before = old.spec.template;
      for (const key of Object.keys(stamps)) {
        if (program.annotations[key] !== undefined && program.annotations[key] !== applied.annotations[key])
          delete stamps[key];
      }
      stack.program = { [resource]: { objects: manifests(program) } };
      const plan = (await stack.converge()).find(({ name }) => name === "web");
      const live = await space.get();
      const after = live.spec.template;
      // Pods roll exactly when the template changes. The revision says the same, but late under Recreate.
      expect(plan?.rollout ?? false).toBe(JSON.stringify(after) !== JSON.stringify(before));
      const happened = diff(stripServerFields(old), stripServerFields(live), Ownership.of(old)).map(({ path }) =>
        formatPath(path),
      );
      expect(happened.filter((path) => !path.includes("deployment.kubernetes.io/revision"))).toEqual(
        paths(plan?.changes ?? []),
      );
      expect(after.metadata.annotations ?? {}).toMatchObject({ ...program.annotations, ...stamps });

      const app = after.spec.containers.find(({ name }) => name === "app");
      const environment = environmentOf(app.env ?? []);
      expect(environment.STAKATER_C_CONFIGMAP).toBe(reloaded);
      const declared = new Set(envOf(...program.env).map(({ name }) => name));
      expect(environmentOf((app.env ?? []).filter(({ name }) => declared.has(name)))).toEqual(
        environmentOf(envOf(...program.env)),
      );
      expect(app.image).toBe(program.image);
      expect(after.spec.containers.some(({ name }) => name === "side")).toBe(program.sidecar);
      const { data = {} } = await space.get(configMap("c"));
      expect(data).toMatchObject(program.data);
      for (const { name } of envOf(...applied.env))
        if (!declared.has(name)) expect(environment).not.toHaveProperty(name);
      for (const key of Object.keys(applied.data)) if (!(key in program.data)) expect(data).not.toHaveProperty(key);
      if (applied.probe && !program.probe) expect(app.livenessProbe).toBeUndefined();
      applied = program;
    }

    for (const [index, { edit, stamp, reload, move, data, hand, up: isUp }] of [...steps, { up: true }].entries()) {
      try {
        if (edit) program = { ...program, ...edit };
        if (move) resource = `app${index}`;
        if (stamp) await space.stamp({ [stamp]: (stamps[stamp] = `stamp ${index}`) });
        if (reload)
          await space.editContainer({ env: envOf(`STAKATER_C_CONFIGMAP=${(reloaded = `${index}`)}`) }, "Reloader");
        if (data) await space.patch({ data }, "kubectl-edit", configMap("c"));
        if (hand) await space.patch(hand, "kubectl-edit");
        if (isUp && index % 2 === 0 && stack.state.has(resource)) await rollBack();
        if (isUp) await up();
      } catch (error) {
        error.message = `Step ${index} of ${JSON.stringify({ ...settings, adopted, applied, program, steps: steps.slice(Math.max(0, index - 8), index) })}\n${error.message}`;
        throw error;
      }
    }
    await stack.destroy();
  },
);
