// Under `pulumi.runtime.setMocks` there is no provider and no cluster, so this stands in for both.
import { createHash } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import { looksNamespaced } from "../core/kinds";
import { normalize } from "../core/merge";
import { isObject, keyOf, refOf } from "../core/model";
import type { Json, JsonObject, KubeDocument, Program, Ref } from "../core/model";
import type { Source } from "../core/sources";

/** What a mock's `call` is asked for by `getObject` and `.get`. */
const GET_OBJECT = "kubesteady:index:getObject";

/** The fields of the live object that a mock's `newResource` may add to. */
export const MOCKABLE_FIELDS = ["metadata", "spec", "status", "data"] as const;

function mocks(): Partial<pulumi.runtime.Mocks> | undefined {
  return (pulumi.runtime.getMonitor() as { mocks?: pulumi.runtime.Mocks } | undefined)?.mocks;
}

export const isMocked = () => mocks() !== undefined;

/** `setMocks` leaves the organization out unless it is given one, and Pulumi then throws when asked for it. */
export const organization = () => (isMocked() ? "organization" : pulumi.getOrganization());

function overlay(base: Json | undefined, extra: Json | undefined): Json | undefined {
  if (!isObject(base) || !isObject(extra)) return extra ?? base;
  const given = Object.keys(extra).filter((key) => extra[key] !== undefined);
  return { ...base, ...Object.fromEntries(given.map((key) => [key, overlay(base[key], extra[key])])) } as JsonObject;
}

/** The same in every run, so that snapshots of a test hold. */
function uidOf(ref: Ref): string {
  const hex = createHash("sha256").update(keyOf(ref)).digest("hex");
  return hex.replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5");
}

function asLive(manifest: KubeDocument, namespace: string): KubeDocument {
  const metadata = { labels: {}, annotations: {}, ...manifest.metadata };
  if (looksNamespaced(manifest)) metadata.namespace ||= namespace;
  else delete metadata.namespace;
  return { ...manifest, metadata: { ...metadata, uid: uidOf(refOf({ ...manifest, metadata })) } };
}

interface Declared {
  readonly program: Program;
  readonly sources: readonly Source[];
  readonly destination: { namespace(): string };
}

/** As if the cluster held just what is declared, and the `fields` that the mock returned. */
export function mockApplied({ program, sources, destination }: Declared, fields: JsonObject) {
  const objects = sources.map((source) => {
    const { manifest } = normalize(source, source.manifest.metadata.namespace);
    return asLive(manifest, destination.namespace());
  });
  const live = program.single ? (overlay(objects[0], fields) as KubeDocument) : undefined;
  const records = (live ? [live] : objects).map((object) => {
    const ref = refOf(object);
    return { ref, uid: object.metadata.uid ?? uidOf(ref) };
  });
  return { records, live };
}

/** An empty object of that name, with whatever the mock's `call` adds to it. */
export async function mockRead({ apiVersion, kind, name }: Ref, namespace: string): Promise<KubeDocument> {
  const inputs = asLive({ apiVersion, kind, metadata: { name } }, namespace);
  const answer = await mocks()?.call?.({ token: GET_OBJECT, inputs });
  return overlay(inputs, answer as JsonObject | undefined) as KubeDocument;
}
