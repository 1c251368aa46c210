// Whether a status that raises no objection shows health. Operators have words of their own for trouble, so a status
// is ready only if it says so. What speaks against that here is too weak to wait on, and makes the answer "unknown".
import { dig, isObject, objectsIn } from "../model/json";
import type { Json, JsonObject } from "../model/json";
import type { KubeDocument } from "../model/object";
import { conditionsOf, describeCondition, hasStatus, isTrue, notKnown, READY } from "./status";
import type { Readiness } from "./status";
import {
  attachmentsOf,
  conditionsThatCount,
  HEALTH_FLAGS,
  OVERALL_GOOD,
  phasesOf,
  tellsOfTroubleOrWork,
  toWords,
} from "./status-conventions";

/** Not `Created`, `Scheduled` or `Initialized`, which are steps on the way. */
const HEALTHY_CONDITION =
  /(Ready|Available|Healthy|Synced|Synchronized|Reconciled|Succeeded|Success|Successful|UpToDate|Applied|Deployed|Provisioned|Established|Completed?)$|^(Accepted|Admitted|Programmed|Active|Valid|Bound|Installed)$/;
const HEALTHY_PHASE =
  /\b(ready|running|healthy|available|active|online|operational|ok|green|succeeded|success|successful|completed?|done|bound|deployed|provisioned|established|installed|applied|accepted|synced|reconciled|connected|valid|exists|up to date)\b/;
const NEGATION = /\b(no|not|non|never|already|partial|partially)\b/;

const isHealthyPhase = (phase: string) => HEALTHY_PHASE.test(toWords(phase)) && !NEGATION.test(toWords(phase));
const isHealthyType = ({ type }: JsonObject) => HEALTHY_CONDITION.test(`${type}`) && !NEGATION.test(toWords(`${type}`));

const allConditions = (object: KubeDocument) => [
  ...conditionsThatCount(object, conditionsOf(object)),
  ...attachmentsOf(object).flatMap(({ conditions }) => objectsIn(conditions)),
];

/** Whether all the pods that it wants are ready and updated. Undefined if it does not count them. */
function hasAllPods(object: KubeDocument): boolean | undefined {
  const numbers = (part: string, ...names: string[]) =>
    names.map((name) => dig(object, part, name)).filter((value) => typeof value === "number");
  const [wanted] = [...numbers("spec", "replicas"), ...numbers("status", "replicas", "desiredNumberScheduled")];
  const ready = numbers("status", "readyReplicas", "availableReplicas", "updatedReadyReplicas", "numberReady");
  // Controllers leave out a count that is zero.
  if (wanted === 0) return true;
  if (wanted === undefined || ready.length === 0) return undefined;
  return [...ready, ...numbers("status", "updatedReplicas", "updatedNumberScheduled")].every((n) => n >= wanted);
}

function showsHealth(object: KubeDocument): boolean {
  return (
    allConditions(object).some((condition) => isHealthyType(condition) && hasStatus(condition, "True")) ||
    phasesOf(object).some(({ phase }) => isHealthyPhase(phase)) ||
    HEALTH_FLAGS.some((name) => dig(object, "status", name) === true) ||
    hasAllPods(object) === true
  );
}

/** Without a `Ready` condition, one good sign does not outweigh another that is not good. */
function mixedSign(object: KubeDocument): string | undefined {
  if (isTrue(object, "Ready")) return undefined;
  const phase = phasesOf(object).find((one) => !isHealthyPhase(one.phase));
  if (phase) return `status.${phase.path} is ${phase.phase}`;
  const conditions = allConditions(object);
  const isSummedUp = conditions.some((one) => OVERALL_GOOD.test(`${one.type}`) && hasStatus(one, "True"));
  const open = conditions.find(
    (one) => hasStatus(one, "Unknown") || (!isSummedUp && isHealthyType(one) && !hasStatus(one, "True")),
  );
  if (open) return describeCondition(open);
  return hasAllPods(object) === false ? "not all of its replicas are ready and updated" : undefined;
}

const STATE_FIELD = /(phase|state|status|health)$/i;
const ERROR_FIELD = /^(err|error|failure)(Msg|Message|Description|Reason)?$/;
/** What was, what is wished for, and conditions, which have been judged. */
const NOT_A_PART = /^(last|previous|desired|target)|history|^conditions$/i;

interface Text {
  readonly path: string;
  readonly name: string;
  readonly text: string;
}

/** The fields at any depth that hold text, in which an operator reports on the parts of a resource. */
function textsIn(value: Json | undefined, parent: string): Text[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => textsIn(item, `${parent}[${index}]`));
  return Object.entries(isObject(value) ? value : {}).flatMap(([name, field]) => {
    if (!field || NOT_A_PART.test(name)) return [];
    const path = `${parent}.${name}`;
    return typeof field === "string" ? { path, name, text: field } : textsIn(field, path);
  });
}

export function judgeHealth(object: KubeDocument): Readiness {
  const mixed = mixedSign(object);
  if (mixed) return notKnown(mixed);

  const texts = textsIn(object.status, "status");
  const error = texts.find(({ name }) => ERROR_FIELD.test(name));
  if (error) return notKnown(`${error.path} is set`);
  const states = texts.filter(({ name }) => STATE_FIELD.test(name));
  const troubled = states.find(({ text }) => tellsOfTroubleOrWork(toWords(text)));
  if (troubled) return notKnown(`${troubled.path} is ${troubled.text}`);

  const allPartsAreHealthy = states.length > 0 && states.every(({ text }) => isHealthyPhase(text));
  return showsHealth(object) || allPartsAreHealthy ? READY : notKnown("its status has no sign of health");
}
