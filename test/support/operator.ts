// What an operator does with a custom resource.
import { cluster, eventually, unique } from "./cluster";
import { claim, widgets } from "./manifests";

/** Installs a CRD that belongs to no stack. */
export async function installWidgets(space, options = {}, scope = "Namespaced") {
  const defined = widgets(unique(), options);
  defined.crd.spec.scope = scope;
  await space.create(defined.crd);
  await eventually(() => space.request("GET", defined.widget({}), { suffix: "" }));
  return defined;
}

/** `manifest`, as an object that `owner` owns. */
export function ownedBy({ apiVersion, kind, metadata: { name, uid } }, manifest = claim()) {
  return { ...manifest, metadata: { ...manifest.metadata, ownerReferences: [{ apiVersion, kind, name, uid }] } };
}

export const inNamespace = (namespace, manifest) => ({ ...manifest, metadata: { ...manifest.metadata, namespace } });

/** Whether the object is there and not on its way out. */
export async function isAlive(space, manifest) {
  const live = await space.get(manifest);
  return live !== undefined && live.metadata.deletionTimestamp === undefined;
}

/** Defines a kind that takes any spec and status, unless it is there already. */
export async function defineKind(apiVersion, kind, plural) {
  const [group, version] = apiVersion.split("/");
  const { crd } = widgets("any", { status: true });
  const versions = [{ ...crd.spec.versions[0], name: version }];
  const definition = { ...crd.spec, group, names: { kind, plural }, versions };
  await cluster.create({ ...crd, metadata: { name: `${plural}.${group}` }, spec: definition }, false).catch((error) => {
    if (error.code !== 409) throw error;
  });
  await eventually(() => cluster.client.request("GET", `/apis/${apiVersion}/${plural}`));
}

export async function createCustom(space, apiVersion, kind, plural, spec) {
  await defineKind(apiVersion, kind, plural);
  return eventually(() => space.create({ apiVersion, kind, metadata: { name: "holder" }, spec }));
}
