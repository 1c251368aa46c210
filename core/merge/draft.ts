import { isBuiltin, quirksOf } from "../kinds/kinds";
import { dig, equal, UNKNOWN } from "../model/json";
import type { JsonObject } from "../model/json";
import { groupKind, refOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import { formatPath, isPath, overlaps } from "../model/path";
import { emptyPlan } from "../model/plan";
import type { Change, Kept, ObjectPlan } from "../model/plan";
import type { Applied } from "../model/state";
import { CONTROLLERS } from "../rules/builtin";
import { covers, parseFieldPattern } from "../rules/field-pattern";
import type { ObjectRules } from "../rules/rules";
import { suggest } from "../rules/suggest";
import { diff, mergePatch } from "./diff";
import type { Difference } from "./diff";
import { Findings } from "./findings";
import type { Reason, Retained } from "./findings";
import { merge } from "./merge";
import { stripServerFields } from "./normalize";
import type { Normalized } from "./normalize";
import { Mask } from "./mask";
import type { Secrecy } from "./mask";
import { rememberWrite } from "./observe";
import type { Memo } from "./observe";
import { Ownership } from "./ownership";
import type { Redactor } from "../secrets/redact";
import { predictRollout } from "./rollout";
import { findSurprises } from "./surprises";
import type { Expectation } from "./surprises";
import { findUnrecorded } from "./unrecorded";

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
  private readonly before: KubeDocument;
  private readonly owners: Ownership;
  private readonly findings: Findings;
  private cachedSecrecy?: Secrecy;
  private cachedMask?: Mask;

  constructor(
    private readonly desired: Normalized,
    private readonly last: Applied | undefined,
    readonly live: KubeDocument,
    rules: ObjectRules,
  ) {
    this.before = stripServerFields(live);
    this.owners = Ownership.of(live);
    this.findings = new Findings(last?.authors);
    // Sharing the object makes every comparison below it trivial.
    const previous = equal(last?.declared, desired.manifest) ? desired.manifest : last?.declared;
    const merged = merge(
      {
        rules,
        findings: this.findings,
        builtin: isBuiltin(live),
        noLastApplied: !last,
        hasManagedFields: !this.owners.unowned,
      },
      { desired: desired.manifest, last: previous, observed: last?.observed ?? previous, live: this.before },
      { path: [], owners: this.owners, inAtomicValue: false, inAtomicList: false },
    );
    this.declared = merged.declared as KubeDocument;
    this.body = merged.body as KubeDocument;
    this.expected = merged.after as KubeDocument;
    this.edited = !equal(this.declared, previous);
  }

  /** Worked out on demand: an unchanged object has nothing to mask. */
  get secrecy(): Secrecy {
    const { desired, last, live } = this;
    return (this.cachedSecrecy ??= {
      type: { apiVersion: live.apiVersion, kind: live.kind },
      paths: [...desired.secrets, ...(last?.secrets ?? [])],
      versions: [desired.manifest, last?.declared ?? null, this.before],
      unrecorded: findUnrecorded(live, desired.manifest, last),
    });
  }

  get redactor(): Redactor {
    return this.mask.redactor;
  }

  get memo(): Memo {
    const { authors, unobserved } = this.findings;
    return {
      declared: this.declared,
      unobserved: [...unobserved].map(([path, value]) => ({ path, value })),
      authors: Object.keys(authors).length > 0 ? authors : undefined,
    };
  }

  /** Whether the live replica count is at issue, which makes it worth asking about autoscalers. */
  get disputesReplicas(): boolean {
    const { reasons, retained } = this.findings;
    const open = [...reasons.filter(({ foreign }) => foreign), ...retained.filter(({ rule }) => !rule)];
    return open.some(({ path }) => isPath(path, "spec", "replicas"));
  }

  /** The write as a merge patch, where server-side apply cannot express it. */
  get patch(): JsonObject | undefined {
    return this.findings.needsPatch || this.desired.literal ? mergePatch(this.before, this.expected) : undefined;
  }

  /** The server keeps a cluster IP that is left out, so it would never say that this needs a new Service. */
  get leavesHeadless(): boolean {
    const headless = (object: KubeDocument) => dig(object, "spec", "clusterIP") === "None";
    const external = dig(this.expected, "spec", "type") === "ExternalName";
    return (
      groupKind(this.live) === "Service" &&
      headless(this.live) &&
      !external &&
      dig(this.expected, "spec", "clusterIP") === undefined
    );
  }

  /** A guess for when the server cannot be asked. */
  get looksImmutable(): boolean {
    const frozen = this.live.immutable === true ? ["data", "binaryData", "immutable"] : [];
    const patterns = [...(quirksOf(this.live).immutable ?? []), ...frozen].map(parseFieldPattern);
    return this.differences(this.expected).some(
      ({ path, after }) => after !== UNKNOWN && patterns.some((p) => covers(p, path)),
    );
  }

  describe(answer: KubeDocument = this.expected): ObjectPlan {
    const after = answer === this.expected ? answer : stripServerFields(answer);
    const differences = after === this.before ? [] : this.differences(after);
    const { rollout, causes } = predictRollout(this.live, after, differences);
    const changes = differences.map((difference) => this.change(difference, causes.includes(difference)));
    return {
      ...emptyPlan(refOf(this.live), changes.length > 0 ? "update" : "none"),
      rollout,
      changes,
      kept: this.kept(),
    };
  }

  /** The paths at which the server's answer is not what the program or the plan asked for. */
  unmet(answer: KubeDocument, planned?: KubeDocument): string[] {
    if (planned) return findSurprises(this.expectation(planned), answer);
    const happened = this.differences(stripServerFields(answer));
    return this.findings.reasons
      .filter(({ removal, cause }) => removal && cause === "program")
      .filter(({ path }) => !happened.some((change) => overlaps(change.path, path)))
      .map(({ path }) => formatPath(this.mask.path(path)));
  }

  /** `planned` is the dry run's answer, where there is one. */
  expectation(planned: KubeDocument = this.expected): Expectation {
    return { live: this.live, planned, secrecy: this.secrecy };
  }

  /** What to remember once the cluster holds `result`. */
  applied(result: KubeDocument): Pick<Applied, "declared" | "observed" | "authors"> {
    return rememberWrite(this.memo, result);
  }

  private get mask(): Mask {
    return (this.cachedMask ??= new Mask(this.secrecy));
  }

  private differences(after: KubeDocument): Difference[] {
    return diff(this.before, after, this.owners);
  }

  private reasonFor({ path, order }: Difference): Reason | undefined {
    const related = this.findings.reasons.filter((reason) => overlaps(reason.path, path));
    const own = related.filter((reason) => (reason.order === true) === (order !== undefined));
    const candidates = own.length > 0 ? own : related.filter((reason) => reason.path.length >= path.length);
    const reason = candidates.find(({ cause }) => cause === "program") ?? candidates[0];
    return reason && { ...reason, foreign: candidates.some(({ foreign }) => foreign) };
  }

  private change(difference: Difference, rolls: boolean): Change {
    const { path, before, after, order } = difference;
    const reason = this.reasonFor(difference);
    const [from, to] = order
      ? order.map((steps) => steps.map((step) => formatPath(this.mask.path([...path, step]).slice(-1)).slice(1, -1)))
      : [this.mask.liveValue(path, before), this.mask.newValue(path, after)];
    const shown = this.mask.path(path);
    // A deleted field has no author: its owners went with it.
    const gone = before === undefined && !order;
    return {
      path: formatPath(shown),
      before: from,
      after: to,
      cause: reason?.cause ?? (this.edited ? "program" : "drift"),
      ...(gone ? {} : reason?.author),
      ...(reason?.undeclared && { undeclared: true, suggestion: suggest(refOf(this.live), shown) }),
      ...(order && { reorder: true }),
      ...((reason?.foreign ?? true) && !gone && { foreign: true }),
      ...(rolls && { rollout: true }),
    };
  }

  private kept(): Kept[] {
    // What Kubernetes itself adds is as uninteresting as its defaults.
    const routine = ({ rule, author }: Retained) =>
      rule?.builtin && rule.source.undeclaredOnly && CONTROLLERS.includes(author?.manager ?? "");
    return this.findings.retained
      .filter((item) => !routine(item))
      .map(({ path, value, author, rule }) => ({
        path: formatPath(this.mask.path(path)),
        value: this.mask.liveValue(path, value),
        reason: rule ? "rule" : "undeclared",
        ...(value === undefined ? {} : author),
        ...(rule ? { rule: rule.name } : { suggestion: suggest(refOf(this.live), this.mask.path(path)) }),
        ...(rule?.builtin && { builtin: true }),
      }));
  }
}
