// CUSTOM_SCHEMAS and CUSTOM_SEED choose a longer or another run of the comparison with kubectl.
import fc from "fast-check";
import { openApiOf } from "../../../core/kube/openapi";
import { Cluster } from "../../../core/kube/cluster";
import { equal } from "../../../core/model/json";
import { isNoteworthy } from "../../../core/model/plan";
import { cluster, eventually, READ_ONLY, unique } from "../../support/cluster";
import { widgets } from "../../support/manifests";
import { proxied } from "../../support/proxy";
import { deployed } from "../../support/stack";

const SCHEMAS = Number(process.env.CUSTOM_SCHEMAS ?? 6);
const SEED = Number(process.env.CUSTOM_SEED ?? 1);
const [OBJECTS, EDITS] = [4, 4];

/** Names that mean something in built-in kinds. */
const NAMES =
  "env ports containers volumes name value valueFrom protocol resources limits labels data replicas type rollingUpdate url service serviceAccount".split(
    " ",
  );
const pick = (...values) => fc.constantFrom(...values);
const plain = { noNullPrototype: true };
const text = pick("", "a", "b", "TCP", "1000m", "1");
const mapOf = (value, maxKeys = 3) => fc.dictionary(pick(...NAMES), value, { ...plain, maxKeys });
const { anything } = fc.letrec((tie) => ({
  anything: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(text, pick(null, 0, 1, false)),
    mapOf(tie("anything")),
    fc.array(tie("anything"), { maxLength: 2 }),
    fc.array(fc.record({ name: pick("a", "b"), value: tie("anything") }, plain), { maxLength: 3 }),
  ),
}));

/** A type is a schema, and a generator of the values that fit it. */
function struct(fields, more = {}) {
  const part = (name) => Object.fromEntries(Object.entries(fields).map(([key, type]) => [key, type[name]]));
  return {
    schema: { type: "object", properties: part("schema"), ...more },
    values: fc.record(part("values"), { ...plain, requiredKeys: more.required ?? [] }),
  };
}
const list = (item, values, more = {}) => ({ schema: { type: "array", items: item.schema, ...more }, values });
const string = { schema: { type: "string" }, values: text };
const protocol = { schema: { type: "string", default: "UDP" }, values: pick("TCP", "UDP") };

function keyedList(fields) {
  const item = struct(
    { ...fields, name: { ...string, values: pick("a", "b", "c") }, protocol },
    { required: ["name"] },
  );
  const values = fc.uniqueArray(item.values, { maxLength: 3, selector: (it) => `${it.name} ${it.protocol ?? "UDP"}` });
  return list(item, values, { "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name", "protocol"] });
}

const leaf = pick(
  string,
  { schema: { type: "string", default: "a" }, values: fc.oneof(text, pick(null)) },
  { schema: { type: "string", nullable: true }, values: fc.oneof(text, pick(null)) },
  { schema: { type: "integer" }, values: pick(0, 1, 2) },
  { schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true }, values: mapOf(anything) },
  { schema: { type: "object", additionalProperties: { type: "string" } }, values: mapOf(text) },
  list(string, fc.uniqueArray(text, { maxLength: 3 }), { "x-kubernetes-list-type": "set" }),
);
const { fields } = fc.letrec((tie) => ({
  fields: fc.dictionary(pick(...NAMES), tie("type"), { ...plain, minKeys: 2, maxKeys: 4 }),
  type: fc.oneof(
    { maxDepth: 2 },
    leaf,
    tie("fields").map((inner) => struct(inner)),
    tie("fields").map((inner) => struct(inner, { default: {} })),
    tie("fields").map((inner) => struct(inner, { "x-kubernetes-map-type": "atomic" })),
    tie("fields").map((inner) => list(struct(inner), fc.array(struct(inner).values, { maxLength: 3 }))),
    tie("fields").map(keyedList),
  ),
}));

/** An edit can leave a dropped empty list behind, which an object that is made anew never had. */
const withoutEmptyLists = (spec) =>
  JSON.parse(JSON.stringify(spec, (_key, value) => (equal(value, []) ? undefined : value)));

async function install(crd, widget) {
  await cluster.apply(crd, false);
  await eventually(async () => expect(await openApiOf(new Cluster(cluster.client), widget({}))).toBeDefined());
}

test(
  `random custom resources are stored as kubectl stores them, edit after edit (seed ${SEED})`,
  async () => {
    const types = fc.sample(fields, { seed: SEED, numRuns: SCHEMAS }).map((inner) => struct(inner));
    const properties = Object.fromEntries(types.map(({ schema }, index) => [`s${index}`, schema]));
    const { crd, widget } = widgets(unique(), { spec: { type: "object", properties } });
    await install(crd, widget);
    const { space, stack } = await deployed([]);
    const specs = types.flatMap(({ values }, index) =>
      Array.from({ length: OBJECTS }, (_, n) =>
        fc.sample(values, { seed: SEED + n, numRuns: EDITS }).map((value) => ({ [`s${index}`]: value })),
      ),
    );

    /** Made anew by kubectl, these no longer share a history with ours. */
    const diverged = new Set();
    for (let edit = 0; edit < EDITS; edit++) {
      const named = (prefix) => specs.map((versions, index) => widget(versions[edit], { name: `${prefix}-${index}` }));
      const apply = (items) => space.kubectl("apply --server-side -f -", { apiVersion: "v1", kind: "List", items });
      const comparable = [...specs.entries()].filter(([index]) => !diverged.has(`kubectl-${index}`));
      // kubectl turns a map that an edit empties into null, and fails. It can create the same object anew.
      await apply(named("kubectl")).catch(async ({ message }) => {
        const refused = named("kubectl").filter(({ metadata }) => message.includes(`"${metadata.name}"`));
        await Promise.all(refused.map((object) => space.delete(object)));
        await apply(refused);
        for (const { metadata } of refused) diverged.add(metadata.name);
      });
      await stack.declare(...named("ours")).converge();
      expect(stack.plans.filter(isNoteworthy)).toEqual([]);
      const live = await cluster.list(widget({}), { namespace: space.name });
      const stored = (prefix, index) => {
        const { spec } = live.find(({ metadata }) => metadata.name === `${prefix}-${index}`);
        return diverged.has(`kubectl-${index}`) ? withoutEmptyLists(spec) : spec;
      };
      const differing = comparable
        .map(([index, versions]) => ({
          written: versions.slice(0, edit + 1),
          ours: stored("ours", index),
          kubectl: stored("kubectl", index),
        }))
        .filter(({ ours, kubectl }) => !equal(ours, kubectl));
      expect(differing.map((difference) => JSON.stringify(difference))).toEqual([]);
    }
    await space.delete(crd);
  },
  SCHEMAS * 40_000,
);

test("a default that the CRD gains is no drift, and the schema is fetched only for what looks changed", async () => {
  const group = unique();
  const version = (more) => {
    const items = { type: "object", properties: { host: { type: "string" }, ...more } };
    return widgets(group, { spec: { type: "object", properties: { routes: { type: "array", items } } } });
  };
  const { crd, widget } = version({});
  const routed = widget({ routes: [{ host: "a" }] });
  await install(crd, widget);
  const proxy = await proxied();
  const { space, stack } = await deployed([routed], { kubeconfig: proxy.kubeconfig });
  await stack.expectEmpty();
  expect(proxy.requests.filter(({ url }) => url.includes("openapi"))).toEqual([]);

  const retry = { type: "object", default: {}, properties: { attempts: { type: "integer", default: 3 } } };
  await cluster.apply(version({ retry }).crd, false);
  await eventually(async () => {
    expect((await space.get(routed)).spec.routes[0].retry).toEqual({ attempts: 3 });
    expect(JSON.stringify(await openApiOf(new Cluster(cluster.client), routed))).toContain("attempts");
  });
  // With a dry run the server itself would say that nothing changes.
  stack.config.kubeconfig = await space.account(READ_ONLY);
  expect(await stack.preview()).toEqual([]);
  await space.delete(crd);
});

test("a null lands in the same write that removes what someone else had changed", async () => {
  const { crd, widget } = widgets(unique());
  const { space, stack } = await deployed([crd, widget({ old: 1, list: [null] })]);
  await space.patch({ spec: { old: 2 } }, "kubectl-edit", widget({}));
  await stack.declare(crd, widget({ cpu: null, list: [null] })).converge();
  expect((await space.get(widget({}))).spec).toEqual({ cpu: null, list: [null] });
});
