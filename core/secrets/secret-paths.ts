import { equal, field, isContainer, UNKNOWN, valueAt } from "../model/json";
import type { Json, Pointer } from "../model/json";
import type { SecretPath, Step } from "../model/path";

/** Restates positions by item name, so that they hold in other versions of the object too. */
export function secretPaths(manifest: Json, pointers: readonly Pointer[]): SecretPath[] {
  const marked = new Set(pointers.map((pointer) => JSON.stringify(pointer)));
  const isMarked = (...pointer: Pointer) => marked.has(JSON.stringify(pointer));
  return pointers.map((pointer) =>
    pointer.map((key, depth) => {
      if (typeof key === "string") return key;
      const parent = pointer.slice(0, depth);
      const list = valueAt(manifest, parent) as Json[];
      const name = field(list[key], "name");
      if (typeof name === "string" && name !== UNKNOWN && !isMarked(...parent, key, "name")) return { name };
      const scalars = (secret: boolean) =>
        list.filter((item, index) => !isContainer(item) && isMarked(...parent, index) === secret);
      return { except: scalars(false), among: scalars(true) };
    }),
  );
}

/** A path without the values in it, which is the same in every version of an object. */
export const shapeOfPath = (path: SecretPath) => JSON.stringify(path, ["name"]);

/** One path for each shape. An item is public if some version shows it and none has it as a secret. */
export function pooled(paths: readonly SecretPath[]): SecretPath[] {
  const shapes = new Map<string, SecretPath>();
  for (const path of paths) {
    const earlier = shapes.get(shapeOfPath(path));
    const joined = path.map((step, i) => {
      const other = earlier?.[i];
      if (typeof step === "string" || typeof other !== "object" || !step.except) return step;
      const among = [...new Set([...(step.among ?? []), ...(other.among ?? [])])];
      return {
        among,
        except: [...new Set([...step.except, ...(other.except ?? [])])].filter((item) => !among.includes(item)),
      };
    });
    shapes.set(shapeOfPath(path), joined);
  }
  return [...shapes.values()];
}

export function matches(wanted: SecretPath[number], step: Step): boolean {
  if (typeof wanted === "string" || typeof step === "string") return wanted === step;
  if (wanted.name !== undefined) return field(step.item, "name") === wanted.name;
  return !wanted.except?.some((item) => equal(item, step.item));
}
