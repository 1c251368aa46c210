// Plans the deletion of what a failed up has created.
import { isCrd, isNamespace, isSecretKind } from "../kinds/kinds";
import { referencesIn } from "../kinds/references";
import { isApiError } from "../kube/errors";
import type { Operation } from "../model/change-set";
import { dig, equal } from "../model/json";
import { describeRef, refOf } from "../model/object";
import type { KubeDocument, Ref } from "../model/object";
import type { Staying } from "../model/rollback";
import type { ObjectRecord } from "../model/state";
import { stillOurs } from "../plan/object/ownership";
import { askGate } from "../plan/removal/evidence";
import type { Candidate, Judgement } from "../plan/removal/evidence";
import { planDelete, toWaves } from "../plan/removal/plan";
import { whyItStays } from "../plan/removal/refusals";
import type { OnlineScope } from "../plan/scope";

interface Created {
  readonly record: ObjectRecord;
  /** It holds a password that a chart has generated, and that may be in a database by now. */
  readonly hasPassword: boolean;
  readonly written?: KubeDocument;
}

function uses(workload: KubeDocument, { kind, namespace, name }: Ref): boolean {
  const needs = [...referencesIn(workload), { kind: "Service", name: dig(workload, "spec", "serviceName") }];
  return workload.metadata.namespace === namespace && needs.some((one) => one.kind === kind && one.name === name);
}

/** `unmoved` are the objects that stay as the up wrote them. */
export async function planCreated(
  scope: OnlineScope,
  created: readonly Created[],
  unmoved: readonly KubeDocument[],
): Promise<{ waves: Operation[][]; going: Ref[]; staying: Staying[] }> {
  const staying: Staying[] = [];
  const read = created.map(async ({ record, hasPassword, written }): Promise<Candidate[]> => {
    const { ref } = record;
    const live = await scope.session.reader.get(ref);
    if (!live || (!isApiError(live) && !stillOurs(live, record, scope.marks.owner))) return [];
    // Charts leave an empty Secret for a Job or an operator to put a key in.
    const wasFilled = isSecretKind(ref) && written && !isApiError(live) && !equal(live.data, written.data);
    if (!hasPassword && !wasFilled)
      return [{ ref, record, live: isApiError(live) ? undefined : live, keepsData: true }];
    staying.push({ ref, reason: hasPassword ? "a generated password stays" : "something else has written data to it" });
    return [];
  });
  const candidates = (await Promise.all(read)).flat();
  const users = [...unmoved];
  const permitted = (judgements: Judgement[]) =>
    judgements.filter(({ candidate: { ref, live }, decision: { refusal } }) => {
      if (refusal) staying.push({ ref, reason: whyItStays(refusal) });
      if (refusal && live) users.push(live);
      return !refusal;
    });

  // What stays keeps its config, and its Namespace or CRD, so those are judged once that is known.
  const containers = candidates.filter(({ ref }) => isNamespace(ref) || isCrd(ref));
  const others = candidates.filter((candidate) => !containers.includes(candidate));
  const unused = permitted(await askGate(scope, { cause: "rollback" }, others)).flatMap(({ candidate }) => {
    const user = users.find((workload) => uses(workload, candidate.ref));
    if (user) staying.push({ ref: candidate.ref, reason: `${describeRef(refOf(user))} uses it` });
    return user ? [] : candidate;
  });
  const going = permitted(await askGate(scope, { cause: "rollback" }, [...unused, ...containers]));
  const waves = toWaves(
    scope,
    going.map((judgement) => planDelete(scope, judgement)),
  );
  return { waves, going: going.map(({ candidate }) => candidate.ref), staying };
}
