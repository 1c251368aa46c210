// The pod templates that a workload has had, from its ReplicaSets or its ControllerRevisions.
import { dig, field, isObject } from "../model/json";
import type { JsonObject } from "../model/json";
import type { KubeDocument } from "../model/object";

export interface Revision {
  readonly number: number;
  readonly template: JsonObject;
  /** When it began, if that is kept. */
  readonly time?: string;
  /** Its template was there before. The number that it had then may be lost. */
  readonly reused?: { readonly from?: number };
}

const createdAt = (object: KubeDocument) => `${dig(object, "metadata", "creationTimestamp")}`;
const byNumber = (a: Revision, b: Revision) => a.number - b.number;

/** Without what the controller adds to its copy. */
function templateIn(holder: unknown): JsonObject {
  const template = dig(holder, "spec", "template");
  const metadata = field(template, "metadata");
  const labels = field(metadata, "labels");
  return {
    metadata: {
      ...(isObject(metadata) && metadata),
      labels: { ...(isObject(labels) && labels), "pod-template-hash": undefined },
    },
    spec: field(template, "spec"),
  };
}

/** A template that comes back takes its old ReplicaSet, which notes the numbers that it has had. */
export function ofReplicaSets(replicaSets: readonly KubeDocument[]): Revision[] {
  const revisionsOf = (replicaSet: KubeDocument) => {
    const noted = (name: string) =>
      replicaSet.metadata.annotations?.[`deployment.kubernetes.io/${name}`]?.split(",") ?? [];
    const numbers = [...noted("revision-history"), ...noted("revision")].map(Number).filter((number) => number > 0);
    const template = templateIn(replicaSet);
    return numbers.map((number, index): Revision =>
      index === 0
        ? { number, template, time: createdAt(replicaSet) }
        : { number, template, reused: { from: numbers[index - 1] } },
    );
  };
  return replicaSets.flatMap(revisionsOf).sort(byNumber);
}

/** A template that comes back is only given a new number. It is then older than one with a lower number. */
export function ofControllerRevisions(objects: readonly KubeDocument[]): Revision[] {
  const kept = objects
    .map((object) => ({
      object,
      number: Number(object.revision),
      template: templateIn(object.data),
      time: createdAt(object),
    }))
    .sort(byNumber);
  const isReused = ({ number, time }: (typeof kept)[number]) =>
    kept.some((other) => other.number < number && other.time > time);
  const [reused, fresh] = [kept.filter(isReused), kept.filter((revision) => !isReused(revision))];

  // One missing number, and one reused template that was first seen at that time, belong together.
  const recovered = fresh.flatMap((next, index) => {
    const previous = fresh[index - 1] ?? { number: 0, time: "" };
    const [only, ...others] = reused.filter(({ time }) => time >= previous.time && time <= next.time);
    const fits = only && others.length === 0 && next.number - previous.number === 2;
    return fits && !kept.some(({ number }) => number === next.number - 1) ? { ...only, number: next.number - 1 } : [];
  });
  const returns = reused.map(({ object, number, template }) => ({
    number,
    template,
    time: object.metadata.managedFields?.find(({ fieldsV1 }) => field(fieldsV1, "f:revision"))?.time,
    reused: { from: recovered.find((earlier) => earlier.object === object)?.number },
  }));
  return [...fresh, ...recovered, ...returns].sort(byNumber);
}
