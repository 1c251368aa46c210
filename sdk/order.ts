// Pulumi takes resources that do not depend on each other in any order, and works on only a few at a time. If all of those
// are waiting for a Namespace or a CRD, that one never gets its turn. So it is handed to Pulumi before what needs it.
import type * as pulumi from "@pulumi/pulumi";
import { isCrd, isNamespace } from "../core/kinds";
import { dig, groupKind } from "../core/model";
import type { KubeDocument, Program } from "../core/model";
import { declaredBy } from "./declared";
import { currentRun, lineage } from "./registrations";
import { peek } from "./resolver";

/** The resources that are one Namespace or one CRD, by what each provides. */
const foundationsByRun = new WeakMap<object, Map<string, pulumi.Resource>>();

function providedBy(manifest: KubeDocument): string | undefined {
  if (isNamespace(manifest)) return `namespace ${manifest.metadata.name}`;
  if (isCrd(manifest)) return `kind ${dig(manifest, "spec", "names", "kind")}.${dig(manifest, "spec", "group")}`;
  return undefined;
}

/** Resolves once Pulumi has dealt with the resources, known so far, that are a Namespace or a CRD of these objects. */
export async function waitForTurn(resource: pulumi.Resource, program: Program): Promise<void> {
  const foundations = foundationsByRun.get(currentRun()) ?? new Map<string, pulumi.Resource>();
  foundationsByRun.set(currentRun(), foundations);

  const only = program.single && !program.patch ? program.objects[0] : undefined;
  const provided = only && providedBy(only.manifest);
  if (provided) {
    // A set, or a resource with `dependsOn`, may itself be waiting for the one that would wait for it.
    if (lineage(resource).every(({ opts }) => !opts.dependsOn)) foundations.set(provided, resource);
    return;
  }
  if (foundations.size === 0) return;
  const needs = declaredBy(program).refs.flatMap((ref) => [`namespace ${ref.namespace}`, `kind ${groupKind(ref)}`]);
  const earlier = [...new Set(needs)].flatMap((need) => foundations.get(need) ?? []);
  // Pulumi reports their failure.
  await Promise.allSettled(earlier.map(({ urn }) => peek(urn)));
}
