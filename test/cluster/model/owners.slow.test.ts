// Random graphs of owners, with Kubernetes' own garbage collector as the oracle: whatever disappears was in the plan,
// and nothing that must stay does. OWNER_GRAPHS and OWNER_SEED choose another run.
import fc from "fast-check";
import { cluster, eventually, Space, unique } from "../../support/cluster";
import { claim, configMap, namespace, secret, web, widgets } from "../../support/manifests";
import { inNamespace, ownedBy } from "../../support/operator";
import { TestStack } from "../../support/stack";
import { claimTemplate } from "../../support/volumes";

const SEED = Number(process.env.OWNER_SEED ?? 1);
const GRAPHS = Number(process.env.OWNER_GRAPHS ?? 24);

const weighted = (weights) =>
  fc.oneof(...Object.entries(weights).map(([value, weight]) => ({ weight, arbitrary: fc.constant(value) })));
const node = (holders) =>
  fc.record({
    kind: weighted({ ConfigMap: 3, Secret: 2, Widget: 3, Claim: 2, Deployment: 1, StatefulSet: 1 }),
    holder: weighted(holders),
    guard: weighted({ none: 12, retained: 2, held: 1 }),
    owners: fc.array(fc.nat(99), { maxLength: 2 }),
    dropped: fc.boolean(),
  });
/** Where the stack has few objects of its own, fewer of its own refusals hide what happens to those of others. */
const CROWDS = [{ a: 3, b: 2, someone: 4 }, { a: 1, someone: 2 }, { someone: 1 }];
const scenario = fc.record({
  nodes: fc.oneof(...CROWDS.map((holders) => fc.array(node(holders), { minLength: 3, maxLength: 7 }))),
  containers: fc.record({ Namespace: weighted({ a: 2, b: 1, someone: 2 }), CRD: weighted({ a: 1, b: 1, someone: 1 }) }),
  dropsContainer: fc.record({ Namespace: weighted({ no: 3, yes: 1 }), CRD: weighted({ no: 1, yes: 1 }) }),
  command: weighted({ prune: 3, remove: 2, destroy: 2 }),
  allowDestroy: fc.boolean(),
});

/** Shapes that are too rare for a short run to draw. Each object is owned by the one before it. */
const chain = (command, containers, ...nodes) => ({
  command,
  containers,
  dropsContainer: {},
  allowDestroy: false,
  nodes: nodes.map(([kind, holder, guard = "none"], i) => ({
    kind,
    holder,
    guard,
    owners: i ? [i + 1] : [],
    dropped: true,
  })),
});
const RARE = [
  chain("remove", { Namespace: "a", CRD: "someone" }, ["Widget", "someone"], ["Claim", "someone"]),
  chain("prune", { Namespace: "b", CRD: "b" }, ["ConfigMap", "a"], ["Secret", "someone", "retained"]),
  chain("destroy", { Namespace: "someone", CRD: "a" }, ["Widget", "someone"], ["Claim", "someone", "retained"]),
];

function manifestOf(kind, name, widget) {
  const spec = {
    volumeClaimTemplates: [claimTemplate("data", "1Gi")],
    persistentVolumeClaimRetentionPolicy: { whenDeleted: "Delete" },
  };
  const selector = { matchLabels: { name } };
  const workload = (more) => {
    const object = web({ name, kind, ...more });
    return {
      ...object,
      spec: { ...object.spec, selector, template: { ...object.spec.template, metadata: { labels: { name } } } },
    };
  };
  return {
    ConfigMap: () => configMap(name),
    Secret: () => secret(name, {}),
    Widget: () => widget({}, { name }),
    Claim: () => ({ ...claim(), metadata: { name } }),
    Deployment: () => workload({ replicas: 0 }),
    StatefulSet: () => workload({ replicas: 1, spec }),
  }[kind]();
}

const nameOf = ({ kind, metadata: { namespace, name } }) => `${kind} ${namespace ? `${namespace}/` : ""}${name}`;

/** Deploys the objects, and links them as operators would. */
async function build({ nodes, containers, dropsContainer }) {
  const space = new Space(unique());
  const { crd, widget } = widgets(space.name);
  const container = (manifest, key) => ({
    manifest,
    holder: containers[key],
    dropped: dropsContainer[key] === "yes",
    owners: [],
  });
  const all = [
    container(namespace(space.name), "Namespace"),
    container(crd, "CRD"),
    ...nodes.map((one, i) => ({ ...one, manifest: inNamespace(space.name, manifestOf(one.kind, `n${i}`, widget)) })),
  ];
  const theirs = (objects) => objects.filter(({ holder }) => holder === "someone");
  for (const { manifest } of theirs(all.slice(0, 2))) await space.create(manifest);
  const rules = all
    .filter(({ guard }) => guard === "retained")
    .map(({ manifest }) => ({ match: { name: manifest.metadata.name }, retain: true }));
  const stack = new TestStack({ namespace: space.name, wait: false, rules });
  const setsOf = (objects) =>
    Object.fromEntries(
      ["a", "b"].map((set) => [
        set,
        { objects: objects.filter(({ holder }) => holder === set).map(({ manifest }) => manifest) },
      ]),
    );
  await Object.assign(stack, { program: setsOf(all.slice(0, 2)) }).up();
  await Object.assign(stack, { program: setsOf(all) }).up();
  for (const { manifest } of theirs(all.slice(2))) await eventually(() => space.create(manifest));

  for (const [index, one] of all.entries()) {
    one.live = await space.get(one.manifest);
    one.parents = [...new Set(one.owners.map((owner) => all[owner % index]))];
    const ownerReferences = one.parents.flatMap(({ live }) => ownedBy(live).metadata.ownerReferences);
    const annotations = one.guard === "held" ? { "kubesteady/hold": "yes" } : undefined;
    await cluster.patch(
      { ...one.manifest, ...one.manifest.metadata },
      { metadata: { ownerReferences, annotations } },
      false,
      { fieldManager: "operator" },
    );
  }
  for (const set of all.filter(({ kind }) => kind === "StatefulSet")) {
    const manifest = inNamespace(space.name, manifestOf("Claim", `data-${set.manifest.metadata.name}-0`));
    await eventually(async () => expect((await space.get(manifest)).metadata.ownerReferences).toHaveLength(1));
    all.push({ kind: "Claim", manifest, holder: "someone", parents: [set] });
  }
  // The collector learns of a new kind only every 30 seconds.
  const owner = await space.create(configMap("canary"));
  const canary = widget({}, { name: "canary" });
  await eventually(() => space.create(ownedBy(owner, canary)));
  await space.delete(owner);
  await eventually(async () => expect(await space.get(canary)).toBeUndefined(), 120);
  return { space, stack, all, setsOf };
}

/** What is gone once the collector has nothing left to do. */
function whenSettled(space, all) {
  return eventually(async () => {
    const lives = await Promise.all(all.map(({ manifest }) => space.get(manifest)));
    const uids = new Set(lives.map((live) => live?.metadata.uid));
    const isDue = ({ metadata: { deletionTimestamp, ownerReferences = [] } }) =>
      deletionTimestamp || ownerReferences.some(({ uid }) => !uids.has(uid));
    expect(lives.filter((live) => live && isDue(live)).map(nameOf)).toEqual([]);
    return all.filter((_, index) => !lives[index]);
  }, 120);
}

async function play(given) {
  const { command, allowDestroy } = given;
  const { space, stack, all, setsOf } = await build(given);
  const isDeclared = ({ holder, dropped }) =>
    holder !== "someone" && { prune: !dropped, remove: holder === "b", destroy: false }[command];
  if (allowDestroy) stack.config.rules.push({ allowDestroy });
  stack.program = setsOf(all.filter(isDeclared));
  if (command === "remove") delete stack.program.a;
  stack.reported = [];
  const refusal = await (command === "destroy" ? stack.destroy() : stack.up()).then(
    () => undefined,
    ({ message }) => expect(message).toMatch(/would be deleted|is annotated kubesteady\/hold/) ?? message,
  );
  const gone = await whenSettled(space, all);

  const deletes = stack.reported.filter(({ action }) => action === "delete");
  const shown = deletes.flatMap((plan) => [nameOf({ ...plan, metadata: plan }), ...(plan.dependents ?? [])]);
  const isOurs = (one) => one.holder !== "someone" || one.parents.some(isOurs);
  const mustStay = (one) =>
    isDeclared(one) ||
    one.guard === "retained" ||
    (one.guard === "held" && command !== "destroy") ||
    (!allowDestroy && one.kind === "Claim" && command !== "destroy") ||
    (!allowDestroy && ["Claim", "Deployment", "StatefulSet"].includes(one.kind) && !isOurs(one));
  const names = (objects) => objects.map(({ manifest }) => nameOf(manifest));
  const faults = [
    ...names(gone.filter(mustStay)).map((name) => `${name} had to stay`),
    ...names(gone)
      .filter((name) => !shown.includes(name))
      .map((name) => `${name} was not in the plan`),
    ...(refusal ? [] : deletes)
      .map((plan) => nameOf({ ...plan, metadata: plan }))
      .filter((name) => !names(gone).includes(name))
      .map((name) => `${name} was not deleted`),
  ];
  const stays = refusal !== undefined || stack.reported.some(({ abandoned }) => abandoned);
  return {
    faults: faults.map((fault) => `${fault}, in ${JSON.stringify(given)}`),
    stays,
    collected: gone.length > deletes.length,
  };
}

test("whatever the garbage collector takes was in the plan, and nothing that must stay goes", async () => {
  const results = await Promise.all([...RARE, ...fc.sample(scenario, { seed: SEED, numRuns: GRAPHS })].map(play));
  expect(results.flatMap(({ faults }) => faults)).toEqual([]);
  // Or the run would prove nothing.
  expect(results.filter(({ stays }) => stays).length).toBeGreaterThan(GRAPHS / 8);
  expect(results.filter(({ collected }) => collected).length).toBeGreaterThan(GRAPHS / 8);
}, 600_000);
