import { describeRef } from "../model/object";
import type { Ref } from "../model/object";
import { hasDrift, hasUndeclared } from "../model/plan";
import type { ObjectPlan } from "../model/plan";
import { takesPodsDown } from "./pods";
import { distinct } from "./words";

export interface ReportedObject extends ObjectPlan {
  /** The pulumi-kubernetes resource that manages it. Absent for kubesteady's own objects. */
  readonly urn?: string;
  /** The new pulumi-kubernetes resource that declares an object which `urn` deletes. */
  readonly successorUrn?: string;
}

/** What Pulumi does with one resource. */
export interface ResourceStep {
  readonly urn: string;
  readonly op: string;
  /** Why its objects are not known, for a resource that stands for some. Its pods may roll unless it is new. */
  readonly opaque?: string;
  /** It is a chart or a set of YAML files of pulumi-kubernetes, whose objects have steps of their own. */
  readonly component?: true;
}

/** What a policy pack found. */
export interface PolicyViolation {
  readonly pack: string;
  readonly policy: string;
  /** `mandatory` or `advisory`. */
  readonly level: string;
  readonly message: string;
  readonly urn?: string;
}

/** The plan JSON. Fields may be added; none may change its meaning while `version` is 1. */
export interface Report {
  readonly version: 1;
  /** The version of the package that made it. */
  readonly kubesteadyVersion: string;
  readonly command: "preview" | "drift";
  /** The preview is that of `pulumi destroy`. */
  readonly destroy?: true;
  readonly project: string;
  readonly stack: string;
  /** Every object that has an action or something to tell, the gravest first. */
  readonly objects: ReportedObject[];
  /** Steps of other providers. */
  readonly other: ResourceStep[];
  /** Steps of kubesteady's own resources, some of which change nothing but Pulumi's state. */
  readonly resources: ResourceStep[];
  /** Objects that one resource drops and another declares. They are not deleted. */
  readonly moved?: Ref[];
  readonly policyViolations?: PolicyViolation[];
  /** The command failed, and `objects` is incomplete. */
  readonly error?: string;
}

/** The lower, the graver. */
export function gravity(plan: ObjectPlan): number {
  const tests = [
    plan.action === "delete",
    plan.action === "replace",
    plan.abandoned === true,
    takesPodsDown(plan),
    plan.rollout !== false,
    plan.restarts !== undefined,
    plan.held === true,
    hasDrift(plan),
    plan.action === "update",
    plan.action !== "none",
    hasUndeclared(plan),
  ];
  return [...tests, true].indexOf(true);
}

export function gravestFirst<Plan extends ObjectPlan>(plans: readonly Plan[]): Plan[] {
  return plans.toSorted((a, b) => gravity(a) - gravity(b) || (describeRef(a) < describeRef(b) ? -1 : 1));
}

/** The steps of other providers that no entry of `objects` stands for. */
export function otherSteps({ objects, other }: Report): ResourceStep[] {
  const described = new Set(objects.flatMap(({ urn, successorUrn }) => [urn, successorUrn]));
  return other.filter(({ urn, component }) => !described.has(urn) && !component);
}

/** The workloads that a controller restarts and that have no plan here, since they are not this stack's. */
export function restartedElsewhere({ objects }: Report): string[] {
  const rolling = new Set(objects.filter(({ rollout }) => rollout !== false).map(describeRef));
  return distinct(objects.flatMap(({ restarts }) => restarts ?? [])).filter((name) => !rolling.has(name));
}

/** Takes out of `keepOldValues` the workloads that another resource's plan restarts or deletes. */
export function withoutRestartedReaders(objects: readonly ReportedObject[]): ReportedObject[] {
  const gone = objects.filter(({ rollout, action }) => rollout === true || action === "delete");
  const names = new Set(gone.map(describeRef));
  return objects.map((plan) => {
    const readers = plan.keepOldValues?.filter((name) => !names.has(name));
    if (!readers) return plan;
    return readers.length > 0
      ? { ...plan, keepOldValues: readers }
      : { ...plan, keepOldValues: undefined, offer: undefined };
  });
}

/** A hook that has finished, or is skipped, has a plan too. */
export const runsAsHook = ({ hook, action }: ObjectPlan) => hook !== undefined && action !== "none";

export const stepMayRoll = ({ opaque, op }: ResourceStep) => opaque !== undefined && /update|replace/.test(op);

/** `aws:s3/bucket:Bucket::logs`: a URN without its stack, project and parents. */
export const shortUrn = (urn: string) =>
  urn
    .split("::")
    .slice(2)
    .join("::")
    .replace(/^[^ ]*\$/, "");

const count = (report: Report, test: (plan: ObjectPlan) => boolean | undefined) => report.objects.filter(test).length;
const countSteps = (report: Report, test: (step: ResourceStep) => boolean) => otherSteps(report).filter(test).length;
const countAction = (report: Report, action: string) =>
  count(report, (plan) => plan.action === action) + countSteps(report, ({ op }) => op === action);

/** What `--fail-on` can name, and how often each occurs. */
export const GATES = {
  rollout: (report: Report) =>
    count(report, (plan) => plan.rollout !== false) +
    restartedElsewhere(report).length +
    countSteps(report, stepMayRoll),
  replace: (report: Report) => countAction(report, "replace"),
  delete: (report: Report) => countAction(report, "delete"),
  drift: (report: Report) => count(report, hasDrift),
  undeclared: (report: Report) => count(report, hasUndeclared),
  unverified: (report: Report) =>
    count(report, ({ unverified }) => unverified !== undefined) +
    countSteps(report, ({ opaque }) => opaque !== undefined),
};
export type Gate = keyof typeof GATES;

export function hasChanges(report: Report): boolean {
  if (report.command === "drift") return GATES.drift(report) + GATES.undeclared(report) > 0;
  return (
    count(report, ({ action, abandoned }) => action !== "none" || abandoned) +
      report.other.length +
      report.resources.length >
    0
  );
}
