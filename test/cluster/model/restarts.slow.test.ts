// Random edits of config, images and labels under restartOnConfigChange and withNextRollout, with holds, kills and
// moves between resources. MODEL_STEPS and MODEL_SEED choose another run; `npm run test:model` is the long one.
import fc from "fast-check";
import { configMap, secret, web } from "../../support/manifests";
import { deployed } from "../../support/stack";

const STEPS = Number(process.env.MODEL_STEPS ?? 120);
const SEED = Number(process.env.MODEL_SEED ?? 1);
const EPISODE = 40;

const pick = (...values) => fc.constantFrom(...values);
const digit = pick("1", "2", "3");
const PROGRAM = {
  read: digit,
  unread: digit,
  password: digit,
  image: digit,
  version: digit,
  replicas: pick(1, 2),
  layout: pick("together", "config first", "workload first"),
};

function resources({ read, unread, password, image, version, replicas, layout }) {
  const variable = (name, source, object) => ({ name, valueFrom: { [source]: { name: object, key: name } } });
  const env = [variable("read", "configMapKeyRef", "c"), variable("password", "secretKeyRef", "s")];
  const workload = web({ image: `nginx:${image}`, replicas, env, metadata: { labels: { version } } });
  workload.spec.template.metadata.labels = { app: "web", version };
  const config = [configMap("c", { read, unread }), secret("s", { password: `password-${password}` })];
  if (layout === "together")
    return { app: { objects: [workload, ...config] }, config: { objects: [configMap("other")] } };
  const entries = [
    ["config", { objects: [...config, configMap("other")] }],
    ["app", { objects: [workload] }],
  ];
  return Object.fromEntries(layout === "config first" ? entries : entries.reverse());
}

const edit = pick(...Object.keys(PROGRAM)).chain((key) => PROGRAM[key].map((value) => ({ edit: { [key]: value } })));
const step = fc.oneof(
  { weight: 6, arbitrary: edit },
  { weight: 2, arbitrary: pick({ toggleHold: true }, { killed: true }, { hand: true }) },
  { weight: 4, arbitrary: pick({ up: true }) },
);
const episode = fc.record({
  program: fc.record(PROGRAM),
  steps: fc.array(step, { minLength: EPISODE, maxLength: EPISODE }),
});
const episodes = fc.sample(episode, { seed: SEED, numRuns: Math.ceil(STEPS / EPISODE) });

test.each(episodes.map((value, index) => [index, value]))(
  `seed ${SEED}, episode %i`,
  async (_index, { steps, program: first }) => {
    let program = first;
    const rules = [{ labels: ["^version$"], withNextRollout: true }];
    const { space, stack } = await deployed([], { restartOnConfigChange: true, rules });
    stack.program = resources(program);
    await stack.up();
    let held = false;
    /** An up has changed a value that the pods read, and they have not restarted since. */
    let stale = false;

    const observe = async () => {
      const [workload, { data }, password] = await Promise.all(
        [web(), configMap("c"), secret("s")].map((one) => space.get(one)),
      );
      const { template, replicas } = workload.spec;
      const counted = workload.metadata.generation;
      return { workload, template, replicas, counted, values: JSON.stringify([data.read, password.data]) };
    };

    async function up(killed) {
      stack.program = resources(program);
      const before = await observe();
      const plan = (await stack.preview()).find(({ name }) => name === "web");
      // Only then does a kill fall between the two writes.
      const isCutShort = killed && program.layout === "config first";
      const options = isCutShort ? { killAt: "config" } : { sideBySide: true };
      const ended = await stack.up(options).then(
        () => true,
        (error) => (isCutShort && /was killed/.test(error.message) ? false : Promise.reject(error)),
      );
      const after = await observe();
      stale ||= after.values !== before.values;
      if (held || !ended) return expect(after.template).toEqual(before.template);

      const rolls = stale || before.template.spec.containers[0].image !== `nginx:${program.image}`;
      expect([plan?.rollout ?? false, JSON.stringify(after.template) !== JSON.stringify(before.template)]).toEqual([
        rolls,
        rolls,
      ]);
      // Each write of the spec counts one up. A scale may be a write of its own.
      expect(after.counted - before.counted).toBeLessThanOrEqual(
        Number(rolls) + Number(after.replicas !== before.replicas),
      );
      expect(after.template.metadata.labels.version).toBe(
        rolls ? program.version : before.template.metadata.labels.version,
      );
      expect(after.workload.metadata.labels.version).toBe(program.version);
      stale = false;
      await stack.expectEmpty();
      expect(await stack.drift()).toEqual([]);
      expect(await space.kubectl("get configmaps,secrets --output=json")).not.toContain("kubesteady/restart-");
    }

    for (const [index, { edit, toggleHold, killed, hand, up: isUp }] of [...steps, { up: true }].entries()) {
      try {
        if (edit) program = { ...program, ...edit };
        if (toggleHold) {
          held = !held;
          await space.kubectl(`annotate deployment/web kubesteady/hold${held ? "=yes" : "-"}`);
        }
        if (hand) await space.patch({ data: { read: "hand" } }, "kubectl-edit", configMap("c"));
        if (isUp || killed) await up(killed);
      } catch (error) {
        error.message = `Step ${index} of ${JSON.stringify({ program, steps: steps.slice(Math.max(0, index - 10), index + 1) })}\n${error.message}`;
        throw error;
      }
    }
  },
);
