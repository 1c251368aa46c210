// The resources from which widely used operators write a Secret.
import { dig, isObject, objectsIn } from "../model/json";
import type { Json } from "../model/json";
import { groupKind } from "../model/object";
import type { KubeDocument } from "../model/object";

interface Written {
  readonly name: Json | undefined;
  readonly namespace?: Json;
  /** Its labels and annotations. */
  readonly metadata?: Json;
}

type Source = (spec: Json | undefined, ownName: string) => Written[];

const fromVault: Source = (spec) => [
  { name: dig(spec, "destination", "name"), metadata: { annotations: dig(spec, "destination", "annotations") } },
];

const SOURCES: Record<string, Source> = {
  "Certificate.cert-manager.io": (spec) => [{ name: dig(spec, "secretName"), metadata: dig(spec, "secretTemplate") }],
  "ExternalSecret.external-secrets.io": (spec, own) => [
    { name: dig(spec, "target", "name") ?? own, metadata: dig(spec, "target", "template", "metadata") },
  ],
  "SealedSecret.bitnami.com": (spec, name) => [{ name, metadata: dig(spec, "template", "metadata") }],
  "OnePasswordItem.onepassword.com": (_, name) => [{ name }],
  "DopplerSecret.secrets.doppler.com": (spec) => [
    { name: dig(spec, "managedSecret", "name"), namespace: dig(spec, "managedSecret", "namespace") },
  ],
  "InfisicalSecret.secrets.infisical.com": (spec) =>
    objectsIn(
      [dig(spec, "managedSecretReference") ?? null, dig(spec, "managedKubeSecretReferences") ?? null].flat(),
    ).map(({ secretName, secretNamespace }) => ({ name: secretName, namespace: secretNamespace })),
  "VaultStaticSecret.secrets.hashicorp.com": fromVault,
  "VaultDynamicSecret.secrets.hashicorp.com": fromVault,
  "VaultPKISecret.secrets.hashicorp.com": fromVault,
};

/** The Secrets that an operator writes for this object, without their data. */
export function secretsWrittenFor(object: KubeDocument): KubeDocument[] {
  const written = SOURCES[groupKind(object)]?.(object.spec, object.metadata.name) ?? [];
  return written.flatMap(({ name, namespace, metadata }) => {
    if (typeof name !== "string") return [];
    const where = { name, namespace: typeof namespace === "string" ? namespace : object.metadata.namespace };
    return { apiVersion: "v1", kind: "Secret", metadata: { ...(isObject(metadata) && metadata), ...where } };
  });
}
