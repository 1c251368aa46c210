import { dependsOnVersion, isImmutable } from "../kinds/immutable";
import { isBuiltin, quirksOf } from "../kinds/kinds";
import { Schema } from "../kinds/schema";
import type { OpenApiKind } from "../kinds/schema";
import { equal, field } from "../model/json";
import type { JsonObject } from "../model/json";
import { RESTART_STAMP, writtenByUs } from "../model/marks";
import { refOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import { formatPath, overlaps } from "../model/path";
import type { Path } from "../model/path";
import { emptyPlan, withNote } from "../model/plan";
import type { Change, ObjectPlan } from "../model/plan";
import type { Applied, TemplateKey } from "../model/state";
import type { ObjectRules } from "../rules/rules";
import { describeChange, describeKept, isKubernetesOwn } from "./describe";
import { diff, mergePatch, writesNull } from "./diff";
import type { Difference } from "./diff";
import { Findings } from "./findings";
import { Mask } from "./mask";
import type { Secrecy } from "../model/expectation";
import { merge } from "./merge";
import { asEarlierReleasesApplied, stripServerFields } from "./normalize";
import type { Normalized } from "./normalize";
import type { RecordDraft } from "./observe";
import { Ownership } from "./ownership";
import { PathIndex } from "./path-index";
import { dropsDigest, movesDigest } from "./pinned-images";
import { explainer, stablePrefix } from "./reasons";
import { predictRollout } from "./rollout";
import type { Expectation } from "../model/expectation";
import { findUnrecordedValues } from "./unrecorded";
import { asWritten, findPostponable, pathOf, valueOf, valuesIn, withValues } from "./template-keys";
import type { TemplateValue } from "./template-keys";

/** What the cluster was asked, where a first draft showed that it matters. */
export interface ClusterFacts {
  readonly openApi?: OpenApiKind;
  /** The paths of images that differ from the program's only by a digest that a webhook added. */
  readonly pinnedImages?: readonly string[];
  /** 30 for Kubernetes 1.30. */
  readonly minorVersion?: number;
  /** What could not be found out. */
  readonly notes?: readonly string[];
}

/** Until it is edited, a custom resource is read as the release that applied it did, so an upgrade changes nothing. */
function isUneditedSinceEarlierRelease(manifest: KubeDocument, last: Applied | undefined): last is Applied {
  if (!last || last.verbatim || isBuiltin(manifest)) return false;
  return equal(manifest, last.declared) || equal(asEarlierReleasesApplied(manifest), last.declared);
}

/**
 * The plan for an object that exists, as a pure function of the program, the last up, the live object and the rules.
 * `expected` is a prediction; the server's dry-run answer can take its place in `describe`.
 */
export class Draft {
  /** The program's manifest, with the old values of create-only fields. */
  readonly declared: KubeDocument;
  /** What an apply sends. */
  readonly body: KubeDocument;
  readonly expected: KubeDocument;
  /** The program says something else than at the last up. */
  readonly edited: boolean;
  /** The keys of the pod template whose change waits for the next rollout. */
  private readonly postponed: TemplateKey[];
  private readonly before: KubeDocument;
  private readonly owners: Ownership;
  private readonly schema: Schema;
  private readonly findings: Findings;
  /** What is compared is the form that an earlier release gave the manifest, which differs from it. */
  private readonly earlierForm: boolean;
  private cachedSecrecy?: Secrecy;
  private cachedMask?: Mask;
  private predicted?: ObjectPlan;

  constructor(
    private readonly desired: Normalized,
    private readonly last: Applied | undefined,
    readonly live: KubeDocument,
    rules: ObjectRules,
    private readonly facts: ClusterFacts = {},
  ) {
    const asEarlier = isUneditedSinceEarlierRelease(desired.manifest, last);
    const manifest = asEarlier ? last.declared : desired.manifest;
    this.earlierForm = !equal(manifest, desired.manifest);
    this.before = stripServerFields(live);
    this.owners = Ownership.of(live);
    this.schema = new Schema(live, facts.openApi, asEarlier);
    // Sharing the object makes every comparison below it trivial.
    const previous = equal(last?.declared, manifest) ? manifest : last?.declared;
    const written = last && previous && asWritten({ ...last, declared: previous }, live);
    const mergeWith = (values: readonly TemplateValue[]) => {
      const findings = new Findings(last?.authors);
      const wanted = withValues(manifest, values);
      const { declared, body, after } = merge(
        {
          rules,
          schema: this.schema,
          findings,
          noLastApplied: !last,
          appliedBefore: writtenByUs(live),
          hasManagedFields: !this.owners.unowned,
          pinnedImages: facts.pinnedImages ?? [],
        },
        { desired: wanted, last: written, observed: last?.observed ?? previous, live: this.before },
        { path: [], owners: this.owners, inAtomicValue: false, inAtomicList: false },
      ) as Record<"declared" | "body" | "after", KubeDocument>;
      // The record has what the program says.
      const isAsWanted = values.length > 0 && equal(declared, wanted);
      return {
        findings,
        body,
        after,
        declared: isAsWanted ? manifest : withValues(declared, valuesIn(manifest, values)),
      };
    };

    const { restartStamp, selectedLabels = [] } = desired;
    const stamp = restartStamp ? [{ type: "annotations" as const, key: RESTART_STAMP, value: restartStamp }] : [];
    const postponable = findPostponable(manifest, last, live, rules).filter(
      ({ type, key }) => type !== "labels" || !selectedLabels.includes(key),
    );
    const postponing = mergeWith([...postponable, ...stamp]);
    const rollsAnyway = postponable.length > 0 && this.renewsPods(postponing.after);
    const merged = rollsAnyway ? mergeWith(stamp) : postponing;
    this.postponed = rollsAnyway ? [] : postponable.map(({ type, key }) => ({ type, key }));
    this.findings = merged.findings;
    this.declared = merged.declared;
    this.body = merged.body;
    this.expected = merged.after;
    this.edited = !equal(this.declared, previous);
  }

  /** Whether the workload gets new pods, now or once it is resumed or scaled up. */
  private renewsPods(after: KubeDocument): boolean {
    if (after === this.before) return false;
    const differences = this.differences(after);
    const changesTemplate = differences.some(({ path }) => overlaps(path, ["spec", "template"]));
    return changesTemplate || predictRollout(this.live, after, differences).rollout !== false;
  }

  /** These keys of the pod template, from what they are to what the program says. */
  describePostponed(keys: readonly TemplateKey[]): Change[] {
    return keys.map((key) => ({
      path: formatPath(this.mask.path(pathOf(key))),
      before: this.mask.liveValue(pathOf(key), valueOf(this.live, key)),
      after: this.mask.newValue(pathOf(key), valueOf(this.declared, key)),
      cause: "program",
    }));
  }

  /** Worked out on demand: an unchanged object has nothing to mask. */
  get secrecy(): Secrecy {
    const { desired, last, live } = this;
    return (this.cachedSecrecy ??= {
      type: { apiVersion: live.apiVersion, kind: live.kind },
      paths: [...desired.secrets, ...(last?.secrets ?? [])],
      versions: [desired.manifest, last?.declared ?? null, this.before],
      unrecorded: findUnrecordedValues(live, desired.manifest, last, this.schema),
    });
  }

  get recordDraft(): RecordDraft {
    const { authors, unobserved } = this.findings;
    return {
      declared: this.declared,
      unobserved: [...unobserved].map(([path, value]) => ({ path, value })),
      authors: Object.keys(authors).length > 0 ? authors : undefined,
      postponed: this.postponed.length > 0 ? this.postponed : undefined,
      earlierForm: this.earlierForm || undefined,
    };
  }

  /** Whether a plan would have anything to say that rules do not explain. */
  get looksChanged(): boolean {
    const reported = this.findings.retained.some(({ path, rule }) => !rule && path[0] !== "metadata");
    return this.edited || this.expected !== this.before || reported;
  }

  /** Where someone else's value would be overwritten or reported. */
  get disputed(): Path[] {
    const { reasons, retained } = this.findings;
    return [...reasons.filter(({ foreign }) => foreign), ...retained.filter(({ rule }) => !rule)].map(
      ({ path }) => path,
    );
  }

  /** Whether someone else's value at or under this path would be overwritten. */
  overwrites(path: Path): boolean {
    const isInside = (other: Path) => other.length >= path.length && overlaps(other, path);
    return this.findings.reasons.some((reason) => reason.foreign && isInside(reason.path));
  }

  /** Whether someone else's value at this path would be reported as undeclared. */
  reports(path: Path): boolean {
    return this.findings.retained.some(
      ({ path: at, rule }) => !rule && at.length === path.length && overlaps(at, path),
    );
  }

  /** With no record, an image that has a digest only in the cluster may be an edit, or a webhook's doing. */
  get mayBePinned(): boolean {
    return !this.last && this.differences(this.expected).some(dropsDigest);
  }

  /** The paths at which a dry run's answer shows that it is a webhook's doing. */
  pinnedImages(answer: KubeDocument): string[] {
    const paths = (object: KubeDocument, test: (difference: Difference) => boolean) =>
      this.differences(object)
        .filter(test)
        .map(({ path }) => formatPath(path));
    const unpinned = paths(this.expected, dropsDigest);
    const changed = paths(stripServerFields(answer), (difference) => !movesDigest(difference));
    return unpinned.filter((path) => !changed.includes(path));
  }

  /** The write as a merge patch, where server-side apply cannot express it. */
  get patch(): JsonObject | undefined {
    const applies = !this.findings.needsPatch && !this.desired.literal && !this.isSpoiltByApply;
    return applies ? undefined : mergePatch(this.before, this.expected);
  }

  /** An apply takes the object through the API version of each of its field managers. */
  private get isSpoiltByApply(): boolean {
    const { live, declared } = this;
    const hasOtherVersions = live.metadata.managedFields?.some(
      (entry) => field(entry, "apiVersion") !== live.apiVersion,
    );
    return hasOtherVersions === true && quirksOf(live).convertsBadly?.(declared) === true;
  }

  /** `patch` would have to write a null, which in a merge patch removes the field. */
  get needsJsonPatch(): boolean {
    return !this.schema.builtin && writesNull(this.patch, this.expected);
  }

  /** A guess for when the server cannot be asked. */
  get looksImmutable(): boolean {
    return this.immutableChanges.length > 0;
  }

  get immutableChanges(): Difference[] {
    const { live, expected, facts } = this;
    return this.differences(expected).filter((change) => isImmutable(change, live, expected, facts.minorVersion));
  }

  /** Whether that guess needs the server's version. */
  get dependsOnVersion(): boolean {
    return this.differences(this.expected).some((change) => dependsOnVersion(change, this.live));
  }

  describe(answer: KubeDocument = this.expected): ObjectPlan {
    const after = answer === this.expected ? answer : stripServerFields(answer);
    // The server mostly answers what was predicted.
    return equal(after, this.expected) ? (this.predicted ??= this.planFor(this.expected)) : this.planFor(after);
  }

  private planFor(after: KubeDocument): ObjectPlan {
    const ref = refOf(this.live);
    const differences = after === this.before ? [] : this.differences(after);
    const { rollout, causes } = predictRollout(this.live, after, differences);
    const changes = this.describeChanges(differences, new Set(causes));
    const kept = this.findings.retained
      .filter((item) => !isKubernetesOwn(item))
      .map((item) => describeKept(ref, this.mask, item));
    const plan = { ...emptyPlan(ref, changes.length > 0 ? "update" : "none"), rollout, changes, kept };
    // What an earlier up has postponed is no news.
    const news = this.postponed.filter(
      (key) => !this.last || !equal(valueOf(this.last.declared, key), valueOf(this.declared, key)),
    );
    const postponed = news.length > 0 && { postponed: this.describePostponed(news) };
    return withNote({ ...plan, ...postponed }, ...this.findings.notes, ...(this.facts.notes ?? []));
  }

  /** The paths that the program dropped and the server keeps. */
  unmet(answer: KubeDocument): string[] {
    const happened = new PathIndex(this.differences(stripServerFields(answer)), ({ path }) => path);
    return this.findings.reasons
      .filter(({ dropped, path }) => dropped && happened.overlapping(stablePrefix(path)).length === 0)
      .map(({ path }) => formatPath(this.mask.path(path)));
  }

  /** `planned` is the dry run's answer, where there is one. */
  expectation(planned: KubeDocument = this.expected): Expectation {
    return { live: this.live, planned, secrecy: this.secrecy };
  }

  get mask(): Mask {
    return (this.cachedMask ??= new Mask(this.secrecy));
  }

  private differences(after: KubeDocument): Difference[] {
    return diff(this.before, after, this.owners, this.schema);
  }

  private describeChanges(differences: readonly Difference[], rollPods: ReadonlySet<Difference>): Change[] {
    if (differences.length === 0) return [];
    const explain = explainer(this.findings.reasons);
    // A difference that the merge did not foresee is the server's answer to the rest of the write.
    const unforeseen = { path: [], cause: this.edited ? "program" : "drift", foreign: true } as const;
    return differences.map((difference) => ({
      ...describeChange(refOf(this.live), this.mask, difference, explain(difference) ?? unforeseen),
      ...(rollPods.has(difference) && { rollout: true }),
    }));
  }
}
