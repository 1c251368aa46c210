// Between its delete and its create, nothing in the cluster says what a StatefulSet was: its size, and the stamps that its
// pods would roll without. So it is saved first, in another StatefulSet with no pods. That needs no further permission,
// and shows its content to nobody who could not read it before.
import { createHash } from "node:crypto";
import { gunzipSync, gzipSync } from "node:zlib";
import { dig, objectsIn } from "../../model/json";
import type { JsonObject } from "../../model/json";
import { RECREATED_ANNOTATION, withMarks } from "../../model/marks";
import type { Marks } from "../../model/marks";
import { refOf } from "../../model/object";
import type { KubeDocument, Ref } from "../../model/object";

/** An annotation that holds the saved object, and a label that selects no pod. */
export const SAVED = "kubesteady/saved";

export function savedCopyRef(ref: Ref): Ref {
  const hash = createHash("sha256").update(ref.name).digest("hex").slice(0, 8);
  return { ...ref, name: `${ref.name.slice(0, 30)}-saved-${hash}` };
}

export function savedCopyOf(live: KubeDocument, marks: Marks): KubeDocument {
  const { apiVersion, kind, namespace, name } = savedCopyRef(refOf(live));
  // It has the same pod template, so that the cluster's policies pass it.
  const part = (...keys: string[]) => dig(live, "spec", "template", ...keys) as JsonObject | undefined;
  const claims = objectsIn(dig(live, "spec", "volumeClaimTemplates")).map((claim) => dig(claim, "metadata", "name"));
  const volumes = [
    ...objectsIn(part("spec", "volumes")).filter((volume) => !claims.includes(volume.name)),
    ...claims.map((claimName) => ({ name: claimName, persistentVolumeClaim: { claimName } })),
  ];
  const template = {
    metadata: { ...part("metadata"), labels: { ...part("metadata", "labels"), [SAVED]: name } },
    spec: { ...part("spec"), volumes },
  };
  const annotations = { [SAVED]: gzipSync(JSON.stringify(live)).toString("base64") };
  const metadata = { namespace, name, labels: { ...live.metadata.labels, [SAVED]: name }, annotations };
  const spec = { replicas: 0, selector: { matchLabels: { [SAVED]: name } }, template };
  return withMarks({ apiVersion, kind, metadata, spec }, marks);
}

/** Undefined if the object is no saved copy. */
export function savedIn(copy: KubeDocument): KubeDocument | undefined {
  const text = copy.metadata.annotations?.[SAVED];
  return text ? (JSON.parse(gunzipSync(Buffer.from(text, "base64")).toString()) as KubeDocument) : undefined;
}

/** `expected` has what others stamped on the pod template. */
export function copyWithChanges(expected: KubeDocument, marks: Marks): KubeDocument {
  const annotations = { ...expected.metadata.annotations, [RECREATED_ANNOTATION]: "true" };
  return withMarks({ ...expected, metadata: { ...expected.metadata, annotations } }, marks);
}
