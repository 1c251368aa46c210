// Random edits of a stack in which two sets and three Patches share a Deployment and a ConfigMap, and Pulumi plans them
// in any order. The Deployment's controller says what rolled. MODEL_STEPS and MODEL_SEED choose another run.
import fc from "fast-check";
import { diff } from "../../../core/merge/diff";
import { stripServerFields } from "../../../core/merge/normalize";
import { Ownership } from "../../../core/merge/ownership";
import { formatPath } from "../../../core/model/path";
import { configMap, web } from "../../support/manifests";
import { deployed, paths } from "../../support/stack";

const STEPS = Number(process.env.MODEL_STEPS ?? 40);
const SEED = Number(process.env.MODEL_SEED ?? 1);
const EPISODE = 20;

const pick = (...values) => fc.constantFrom(...values);
const digit = pick("1", "2", "3");
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 3 });
const RESOURCES = ["a", "b", "first", "second", "data"];

const PROGRAM = {
  order: fc.shuffledSubarray(RESOURCES, { minLength: RESOURCES.length }),
  webIn: pick("a", "b"),
  configIn: pick("a", "b"),
  image: pick("nginx:1", "nginx:2"),
  replicas: pick(0, 1, 1, 1),
  team: digit,
  value: digit,
  /** Each Patch of the Deployment: where it writes its annotation, and what. */
  first: maybe(fc.tuple(pick("object", "template"), digit)),
  second: maybe(fc.tuple(pick("object", "template"), digit)),
  /** The Patch of the ConfigMap. */
  data: maybe(digit),
};

function declare(p) {
  const annotations = { "configmap.reloader.stakater.com/reload": "c" };
  const objects = {
    webIn: web({ image: p.image, replicas: p.replicas, metadata: { labels: { team: p.team }, annotations } }),
    configIn: configMap("c", { value: p.value }),
  };
  const set = (name) => ({ objects: Object.keys(objects).flatMap((key) => (p[key] === name ? objects[key] : [])) });
  const ofWeb = (name) => {
    if (!p[name]) return undefined;
    const [where, value] = p[name];
    const metadata = { annotations: { [name]: value } };
    const fields =
      where === "object" ? { metadata: { name: "web", ...metadata } } : { spec: { template: { metadata } } };
    return { patch: { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web" }, ...fields } };
  };
  const data = p.data && { patch: configMap("c", { patched: p.data }) };
  const resources = { a: set("a"), b: set("b"), first: ofWeb("first"), second: ofWeb("second"), data };
  return Object.fromEntries(p.order.flatMap((name) => (resources[name] ? [[name, resources[name]]] : [])));
}

const edit = pick(...Object.keys(PROGRAM)).chain((key) => PROGRAM[key].map((value) => ({ [key]: value })));
const step = fc.record({
  edits: fc.array(edit, { minLength: 1, maxLength: 4 }),
  hotfix: pick(false, false, false, true),
});
const episode = fc.tuple(fc.record(PROGRAM), fc.array(step, { minLength: EPISODE, maxLength: EPISODE }));
const episodes = fc.sample(episode, { seed: SEED, numRuns: Math.ceil(STEPS / EPISODE) });

const changed = (before, after) =>
  diff(stripServerFields(before), stripServerFields(after), Ownership.of(before))
    .map(({ path }) => formatPath(path))
    .filter((path) => !path.includes("deployment.kubernetes.io/revision"))
    .sort();

test.each(episodes.map((value, index) => [index, ...value]))(
  `seed ${SEED}, episode %i`,
  async (_index, first, steps) => {
    let program = first;
    const { space, stack } = await deployed([]);
    stack.program = declare({ ...program, first: undefined, second: undefined, data: undefined });
    await stack.up();
    const observe = async () => ({
      revision: await space.revision(),
      web: await space.get(),
      c: await space.get(configMap("c")),
    });

    for (const [index, { edits, hotfix }] of steps.entries()) {
      const last = program;
      program = Object.assign({}, program, ...edits);
      try {
        if (hotfix) await space.editContainer({ image: `hotfix:${index}` });
        const before = await observe();
        stack.program = declare(program);
        const plans = await stack.confirmedUp();
        const after = await observe();

        for (const name of ["web", "c"]) {
          const own = plans.filter((plan) => plan.name === name);
          expect(own.length).toBeLessThanOrEqual(1);
          expect(paths(own[0]?.changes ?? []).sort()).toEqual(changed(before[name], after[name]));
        }
        // No Reloader runs here. It would restart the pods for any change of the data.
        const isReloaded = changed(before.c, after.c).length > 0;
        const rollout = plans.find(({ name }) => name === "web")?.rollout ?? false;
        const [had, has] = [before, after].map(({ web }) => web.spec.replicas > 0);
        // Where the same up starts or stops the pods, the order of the writes decides.
        if (had === has) expect(rollout).toBe(has && (after.revision > before.revision || isReloaded));
        await stack.expectEmpty();
      } catch (error) {
        error.message = `Step ${index}, from ${JSON.stringify(last)} with ${JSON.stringify({ edits, hotfix })}\n${error.message}`;
        throw error;
      }
    }
    await stack.destroy();
  },
);
