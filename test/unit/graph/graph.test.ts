import fc from "fast-check";
import { Graph } from "../../../core/graph/graph";
import { usesOf } from "../../../core/graph/uses";
import { claim, configMap, namespace, web, widgets } from "../../support/manifests";
import { claimTemplate } from "../../support/volumes";

/** As the server would have it, in the namespace shop. Its name is its uid. */
function live(object, ...owners) {
  const { name } = object.metadata;
  const inShop = !["Namespace", "CustomResourceDefinition", "PersistentVolume"].includes(object.kind);
  const ownerReferences = owners.map((uid) => ({ apiVersion: "v1", kind: "ConfigMap", name: uid, uid }));
  return { ...object, metadata: { name, uid: name, namespace: inShop ? "shop" : undefined, ownerReferences } };
}
const named = (name, object) => ({ ...object, metadata: { name } });
const names = (objects) => objects.map(({ metadata }) => metadata.name).sort();
const database = (replicas, policy) =>
  live(
    web({
      name: "db",
      kind: "StatefulSet",
      replicas,
      spec: { volumeClaimTemplates: [claimTemplate("data", "1Gi")], persistentVolumeClaimRetentionPolicy: policy },
    }),
  );

describe("the loss of a write", () => {
  test("goes through a CRD's instances and their owner references, to a claim's volume", () => {
    const { crd, widget } = widgets("a");
    const volume = (name, persistentVolumeReclaimPolicy) =>
      live({ apiVersion: "v1", kind: "PersistentVolume", metadata: { name }, spec: { persistentVolumeReclaimPolicy } });
    const objects = [
      live(crd),
      live(widget({})),
      live(configMap("between"), "web"),
      live(named("erased", claim({ volumeName: "pv1" })), "between"),
      live(named("kept", claim({ volumeName: "pv2" })), "between"),
      volume("pv1", "Delete"),
      volume("pv2", "Retain"),
      live(configMap("apart")),
    ];
    expect(names(new Graph(objects).lossOf({ before: objects[0] }))).toEqual([
      "between",
      "erased",
      "kept",
      "pv1",
      "web",
    ]);
  });

  test("spares an object with another owner, unless that may go too", () => {
    const [a, b, shared] = [live(configMap("a")), live(configMap("b")), live(configMap("shared"), "a", "b")];
    const graph = new Graph([live(namespace("shop")), a, b, shared]);
    expect(graph.lossOf({ before: a })).toEqual([]);
    expect(graph.lossOf({ before: a }, (object) => object === b)).toEqual([shared]);
    expect(graph.lossOf({ before: a }, ({ kind }) => kind === "Namespace")).toEqual([shared]);
    expect(new Graph([a, shared]).lossOf({ before: a })).toEqual([shared]);
  });

  test("has the claims that a StatefulSet's policy deletes", () => {
    const claims = [0, 1, 2].map((ordinal) => live(named(`data-db-${ordinal}`, claim())));
    const graph = new Graph(claims);
    const scaled = (policy) => graph.lossOf({ before: database(3, policy), after: database(1, policy) });
    expect(names(scaled({ whenScaled: "Delete" }))).toEqual(["data-db-1", "data-db-2"]);
    expect(scaled({ whenDeleted: "Delete" })).toEqual([]);
    expect(graph.lossOf({ before: database(3, { whenDeleted: "Delete" }) })).toEqual(claims);
    expect(graph.lossOf({ before: database(3, { whenScaled: "Delete" }) })).toEqual([]);
  });

  test("has all that a garbage collector would take, and no more where owners form no cycle", () => {
    const owners = fc.array(fc.uniqueArray(fc.nat(11), { maxLength: 3 }), { minLength: 12, maxLength: 12 });
    const property = fc.property(owners, fc.boolean(), (given, cycles) => {
      const ownersOf = given.map((list, index) => list.filter((owner) => cycles || owner < index));
      const objects = ownersOf.map((list, index) => live(configMap(`${index}`), ...list.map(String)));
      const gone = new Set([0]);
      for (let round = 0; round < 12; round++)
        ownersOf.forEach((list, index) => list.length > 0 && list.every((one) => gone.has(one)) && gone.add(index));
      const collected = [...gone].slice(1).map(String).sort();
      const lost = names(new Graph(objects).lossOf({ before: objects[0] }));
      expect(lost).toEqual(cycles ? expect.arrayContaining(collected) : collected);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

test("a use says which keys are read, how, and whether pods start without them", () => {
  const container = {
    env: [{ name: "A", valueFrom: { secretKeyRef: { name: "one-key", key: "a" } } }],
    envFrom: [{ configMapRef: { name: "all-keys", optional: true } }],
    volumeMounts: [{ name: "projected", subPath: "x.conf" }, { name: "plain" }],
  };
  const items = ["x", "y"].map((key) => ({ key, path: `${key}.conf` }));
  const volumes = [
    { name: "projected", projected: { sources: [{ configMap: { name: "items", items } }] } },
    { name: "plain", secret: { secretName: "files" } },
    { name: "idle", secret: { secretName: "unmounted" } },
    { name: "data", persistentVolumeClaim: { claimName: "claim" } },
  ];
  const pod = { volumes, serviceAccountName: "account", imagePullSecrets: [{ name: "pull" }] };
  const uses = Object.fromEntries(usesOf(web({ container, pod })).map((use) => [use.ref.name, use]));
  expect(uses).toMatchObject({
    "one-key": { via: "env", optional: false, namedKeys: ["a"], reads: [{ as: "env", keys: ["a"] }] },
    "all-keys": { via: "env", optional: true, reads: [{ as: "env" }] },
    items: { via: "volume", namedKeys: ["x", "y"], reads: [{ as: "subPath", keys: ["x"] }] },
    files: { optional: false, reads: [{ as: "file", keys: undefined }] },
    unmounted: { optional: true, reads: [] },
    claim: { ref: { kind: "PersistentVolumeClaim" } },
    account: { via: "serviceAccount" },
    pull: { via: "pullSecret", reads: [] },
  });
});
