// What a plan says about `withNextRollout`: where it would help, and why it does not apply.
import { quirksOf } from "../../kinds/kinds";
import { stampWriterAt } from "../../kinds/stamps";
import { pathOf, valueOf } from "../../merge/template-keys";
import { dig, equal, keysOf } from "../../model/json";
import { describeRef, refOf } from "../../model/object";
import type { KubeDocument } from "../../model/object";
import { formatPath } from "../../model/path";
import { withNote } from "../../model/plan";
import type { ObjectPlan } from "../../model/plan";
import type { TemplateKey } from "../../model/state";
import { exactKeyPattern } from "../../rules/key-pattern";
import type { ObjectChange } from "../scope";
import type { Writer } from "./ledger";
import { dependsOn, selectorsIn } from "./selectors";

/** `selected` has each label with the object whose selector depends on it. */
export function whyNotPostponed(selected: ReadonlyMap<string, KubeDocument>): string[] {
  return [...selected].map(
    ([label, holder]) =>
      `The label ${label} cannot wait for the next rollout, since a selector of ${describeRef(refOf(holder))} depends on it.`,
  );
}

/** The labels and annotations of the pod template that the plan shows as changed by the program. */
function editedKeys({ target, plan }: ObjectChange, live: KubeDocument): TemplateKey[] {
  const { manifest } = target.normalized;
  const edited = new Set(plan.changes.filter(({ cause }) => cause === "program").map(({ path }) => path));
  return (["labels", "annotations"] as const)
    .flatMap((type) => {
      const maps = [manifest, live].map((version) => dig(version, "spec", "template", "metadata", type));
      return [...keysOf(...maps)].map((key) => ({ type, key }));
    })
    .filter((key) => edited.has(formatPath(pathOf(key))) && !equal(valueOf(manifest, key), valueOf(live, key)));
}

/** Charts put a digest of their config in the template for the very purpose of a rollout. */
const asksForRollout = (key: TemplateKey) =>
  stampWriterAt(pathOf(key)) !== undefined ||
  (key.type === "annotations" && /checksum|hash|digest|restart|rollme/i.test(key.key));

function withAdvice({ scope, selectors }: Writer, change: ObjectChange, live: KubeDocument): ObjectPlan {
  const { target, plan } = change;
  const keys = editedKeys(change, live);
  const rules = scope.rules.for(target.ref);
  const isRuled = (key: TemplateKey) => rules.postponingRule(pathOf(key)) !== undefined;
  const versions = [live, target.normalized.manifest];
  const holderOf = ({ type, key }: TemplateKey, among = selectors) =>
    type === "labels" ? among.find((selector) => dependsOn(selector, key, versions))?.holder : undefined;

  const selectedByItself = keys.filter((key) => isRuled(key) && holderOf(key, versions.flatMap(selectorsIn)));
  const notes = whyNotPostponed(new Map(selectedByItself.map(({ key }) => [key, live])));
  const causes = plan.changes.filter(({ rollout }) => rollout);
  const unruled = keys.filter((key) => !isRuled(key));
  const onlyKeysRoll = plan.action !== "replace" && plan.rollout === true && causes.length === keys.length;
  const isBound = (key: TemplateKey) => asksForRollout(key) || holderOf(key);
  if (!onlyKeysRoll || unruled.length === 0 || keys.some(isBound) || target.normalized.selectedLabels?.length)
    return withNote(plan, ...notes.filter((note) => !plan.notes?.includes(note)));
  const patterns = (type: TemplateKey["type"]) => {
    const found = unruled.filter((key) => key.type === type).map(({ key }) => exactKeyPattern(key));
    return found.length > 0 && { [type]: found };
  };
  return { ...plan, offer: { rule: { ...patterns("labels"), ...patterns("annotations"), withNextRollout: true } } };
}

/** `unlisted` names the kinds of selector that could not be looked for. */
export function withPostponingAdvice(writer: Writer, change: ObjectChange, unlisted?: string): ObjectChange {
  const { live, recordDraft } = change;
  if (!live || change.plan.patch || change.plan.held || !quirksOf(live).rolling) return change;
  let plan = change.plan.changes.some(({ rollout }) => rollout) ? withAdvice(writer, change, live) : change.plan;
  // A successor is made from the program alone.
  if (plan.postponed && recordDraft && !recordDraft.postponed) plan = { ...plan, postponed: undefined };
  if (plan.postponed && unlisted)
    plan = withNote(
      plan,
      `There is no permission to list ${unlisted}, so it is not known whether one selects by these labels.`,
    );
  return plan === change.plan ? change : { ...change, plan };
}
