// Turns the @pulumi/kubernetes steps of a preview into the plans that kubesteady's own objects have.
import { isApiError } from "../../core/kube";
import { describeError, UNKNOWN } from "../../core/model";
import type { JsonObject, Ref } from "../../core/model";
import type { ReportedObject, ResourceStep } from "../../core/report";
import { SECRET, UNKNOWN_TEXT } from "../../core/secrets";
import { settingsIn } from "../../provider/engine/host";
import { applyEnvironment } from "../environment";
import type { Stack } from "../stack";
import { ProviderSessions } from "./clusters";
import { planStep } from "./plan-step";
import type { StepContext, PulumiStep } from "./plan-step";
import { withReloads } from "./reloads";
import { joinRenames } from "./renames";
import { isComponent, isPatch, isRelease, managesObject, refOfResource, UNSEEN_RELEASE } from "./resource";
import type { PulumiKubernetesResource } from "./resource";

const resourceOf = ({ oldState, newState }: PulumiStep) => newState ?? oldState;

/** A step of another provider as the report lists it. */
export function describeStep(step: PulumiStep): ResourceStep {
  const resource = resourceOf(step);
  return {
    urn: step.urn,
    op: step.op,
    ...(resource && isRelease(resource) && { opaque: UNSEEN_RELEASE }),
    ...(resource && isComponent(resource) && { component: true }),
  };
}

/** One step for each object. Pulumi also lists the second half of a replacement. */
function objectSteps(steps: readonly PulumiStep[]): { step: PulumiStep; latest: PulumiKubernetesResource }[] {
  const replaced = new Set(steps.filter(({ op }) => op === "replace").map(({ urn }) => urn));
  return steps.flatMap((step) => {
    const latest = resourceOf(step);
    const known = ["create", "import", "update", "replace", "delete"].includes(step.op);
    const counts = known || (step.op === "delete-replaced" && !replaced.has(step.urn));
    return latest && managesObject(latest) && counts ? { step, latest } : [];
  });
}

/** The stack's state and rules. A provider is as this preview registers it, unless the preview hides its settings. */
async function openStack(stack: Stack, steps: readonly PulumiStep[]) {
  const [exported, config] = await Promise.all([
    stack.state("--show-secrets"),
    stack.config(),
    applyEnvironment(stack),
  ]);
  const resources: PulumiKubernetesResource[] = exported.deployment?.resources ?? [];
  const isKnown = (provider: PulumiKubernetesResource) =>
    ![UNKNOWN, SECRET].some((hidden) => JSON.stringify(provider.inputs ?? {}).includes(hidden));
  const registered = steps.flatMap(({ newState }) => newState ?? []).filter(isKnown);
  return {
    resources,
    settings: settingsIn(config),
    clusters: new ProviderSessions([...resources, ...registered], config),
  };
}

export async function previewPulumiKubernetes(
  stack: Stack,
  allSteps: readonly PulumiStep[],
  previewedOutputs: ReadonlyMap<string, JsonObject>,
): Promise<ReportedObject[]> {
  const steps = objectSteps(allSteps);
  if (steps.length === 0) return [];
  process.chdir(stack.programFolder);
  const { resources, settings, clusters } = await openStack(stack, allSteps);
  const current = resources.filter((resource) => !resource.delete);
  const deployed = new Map<string | undefined, PulumiKubernetesResource>(
    current.map((resource) => [resource.urn, resource]),
  );
  const failures = new Set<string>();

  async function read(resource: PulumiKubernetesResource, ref: Ref): Promise<Pick<StepContext, "live" | "cluster">> {
    if (!clusters.knows(resource) || [ref.name, ref.namespace].includes(UNKNOWN_TEXT)) return {};
    try {
      const live = await clusters.read(resource, ref);
      return live && !isApiError(live) ? { live, cluster: clusters.of(resource).cluster } : {};
    } catch (error) {
      failures.add(describeError(error));
      return {};
    }
  }

  const planned = await Promise.all(
    steps
      .filter(({ latest }) => !clusters.onlyRenders(latest))
      .map(async ({ step, latest }) => {
        const resource = step.oldState ?? latest;
        const previewed = previewedOutputs.get(step.urn);
        const ref = refOfResource(resource, previewed);
        const found = await read(resource, ref);
        const plan = await planStep(step, ref, {
          settings,
          previewed,
          deployed: deployed.get(step.oldState?.urn),
          ...found,
        });
        return {
          plan: { ...plan, urn: step.urn, ...(isPatch(resource) && { patch: true as const }) },
          resource,
          ...found,
        };
      }),
  );
  for (const failure of failures) {
    console.error(
      `warning: pulumi-kubernetes' objects are compared with Pulumi's state, not with the cluster: ${failure}`,
    );
  }
  const objects = planned.map(({ plan, resource, live, cluster }) => ({
    plan: { ...plan, cluster: cluster && clusters.distinguish(resource) },
    resource,
    live,
  }));
  return joinRenames(withReloads(objects, resources));
}
