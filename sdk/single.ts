import * as pulumi from "@pulumi/pulumi";
import { looksNamespaced } from "../core/kinds";
import { hasSecrets, isContainer, UNKNOWN } from "../core/model";
import type { Json } from "../core/model";
import { secretsUnder } from "../core/sources";
import type { Source } from "../core/sources";
import { ObjectSet } from "./object-set";
import type { Result } from "./object-set";

/** Declared data as a preview's output: what it leaves unsaid is unknown, not absent, since the server may set it. */
function partlyKnown(value: Json | undefined): unknown {
  if (value === UNKNOWN || value === undefined) return pulumi.unknown;
  if (!isContainer(value)) return value;
  if (Array.isArray(value)) return value.map(partlyKnown);
  const known = Object.fromEntries(Object.entries(value).map(([key, item]) => [key, partlyKnown(item)]));
  return new Proxy(known, {
    get: (target, key) =>
      (typeof key === "symbol" || key in target || /^(then$|toJSON$|__)/.test(key)
        ? Reflect.get(target, key)
        : pulumi.unknown) as unknown,
  });
}

function sourceOf({ sources: [source], program }: Result): Source {
  if (!source) throw new Error(`${program.urn} was built without its object.`);
  return source;
}

function namespaceOf(result: Result): string | undefined {
  const { manifest } = sourceOf(result);
  return looksNamespaced(manifest) ? manifest.metadata.namespace || result.destination.namespace() : undefined;
}

/** The live object if there is one; else the server's prediction of it; else what the program declares. */
function objectField(result: Result, key: string | undefined): unknown {
  const { state, predicted } = result;
  if (state?.live) return key ? state.live[key] : state.live;
  if (predicted && key) return key === "status" ? pulumi.unknown : predicted[key];
  if (predicted) return { ...predicted, status: pulumi.unknown };
  const { manifest } = sourceOf(result);
  const metadata = { ...manifest.metadata, namespace: namespaceOf(result) ?? null };
  const declared = { ...manifest, metadata } as Record<string, Json>;
  const value = key ? declared[key] : declared;
  // The unknown key keeps `apply` from running on half an object.
  return partlyKnown(isContainer(value) && !Array.isArray(value) ? { ...value, "": UNKNOWN } : value);
}

/** The outputs of a resource that is one object. */
export abstract class Single extends ObjectSet {
  /** @internal Known in a preview wherever the program settles it, so that dependants show no false update. */
  protected identity(part: "name" | "namespace" | "uid"): pulumi.Output<string> {
    return this.derive((result) => {
      const record = result.state?.records.find(({ dropped }) => !dropped);
      if (record) return { ...record.ref, uid: record.uid }[part];
      const object = result.state?.live ?? result.predicted;
      if (object) return object.metadata[part];
      const { name } = sourceOf(result).manifest.metadata;
      const value = { name, namespace: namespaceOf(result), uid: UNKNOWN }[part];
      return value === UNKNOWN ? pulumi.unknown : value;
    });
  }

  /** @internal A top-level field of the live object, or all of it. */
  protected liveField<T>(key?: string): pulumi.Output<T> {
    return this.derive((result) => {
      const source = sourceOf(result);
      const shown = objectField(result, key);
      const data = source.sensitive && !["metadata", "type", "kind", "apiVersion"].includes(key ?? "");
      const secret = key ? data || secretsUnder(source.secrets ?? [], key).length > 0 : hasSecrets(source);
      const ofOthers = result.secretFields?.some((name) => name === (key ?? name));
      return secret || ofOthers || result.secretOutputs.includes(key ?? "object") ? pulumi.secret(shown) : shown;
    });
  }
}
