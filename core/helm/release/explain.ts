// What a plan says about a release, beyond the changes to its objects.
import type { Pointer } from "../../model/json";
import type { SecretPath } from "../../model/path";
import { withNote } from "../../model/plan";
import type { ReleaseEvent } from "../../model/release";
import type { ObjectChange } from "../../plan/scope";
import { describeDenied } from "./denied";
import type { ResolvedRelease } from "./resolve";

/** The warnings for the object or hook of this id, if it is written. An install is expected to generate values. */
export function generatedNotes({ made }: ResolvedRelease, id: string, event: ReleaseEvent | undefined): string[] {
  const fields = event === "install" ? [] : (made.get(id) ?? []);
  return fields.length > 0
    ? [`The chart generates ${fields.join(", ")}. Up makes that once, and later ups keep it.`]
    : [];
}

const isWhollySecret = (secrets: readonly { length: number }[] | undefined) =>
  secrets?.some(({ length }) => length === 0);

/** Why a plan shows no value of an object, if it shows none. `recorded` is what was secret when it was last applied. */
export function maskingNotes(secrets: readonly Pointer[] | undefined, recorded?: readonly SecretPath[]): string[] {
  if (isWhollySecret(secrets))
    return [
      "All its values are masked. The chart renders it only with the real secrets, which are its secret values and the Secrets that it looks up, so any value may be made from one.",
    ];
  return isWhollySecret(recorded)
    ? [
        "All its values are masked, as they were when it was last applied. Once an upgrade of the release has been applied, plans show the plain ones.",
      ]
    : [];
}

const runsOnce = ({ plan }: ObjectChange) => plan.kind === "Job" || plan.kind === "Pod";
const NOT_RUN_AGAIN =
  "It will not run again in this upgrade. Helm would run it, since the chart names it by .Release.Revision, which is always 1 here. To run it, give it a new name in transform.";

/** Says what is generated, and what the chart could not look up. */
export function explained(
  resolved: ResolvedRelease,
  changes: readonly ObjectChange[],
  event: ReleaseEvent | undefined,
): ObjectChange[] {
  const { name, denied, variants } = resolved.release;
  return changes.map((change, index) => {
    const { chart, secrets, recordedSecrets } = change.target.desired;
    const isWritten = change.plan.action !== "none";
    const notes: string[] = [];
    if (chart && !recordedSecrets) {
      if (isWritten) notes.push(...generatedNotes(resolved, chart.id, event));
      notes.push(...(resolved.warnings.get(chart.id) ?? []));
    }
    if (isWritten) notes.push(...maskingNotes(secrets, change.target.record?.applied.secrets));
    const runsAgain = change.plan.action === "create" || change.plan.action === "replace";
    if (event === "upgrade" && chart && variants[chart.id]?.namedByRevision && runsOnce(change) && !runsAgain)
      notes.push(NOT_RUN_AGAIN);
    if (denied && index === 0)
      notes.push(`In the release ${name}, ${describeDenied(denied)}. No live value is overwritten on a guess.`);
    const unverified = change.plan.unverified ?? (denied && isWritten ? describeDenied(denied) : undefined);
    return { ...change, plan: withNote({ ...change.plan, ...(unverified && { unverified }) }, ...notes) };
  });
}
