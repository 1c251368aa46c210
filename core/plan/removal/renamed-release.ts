// A release is named after its resource unless `releaseName` is given, and charts name their objects after the release.
// So renaming the resource gives every object a new name, and looks like the removal of one chart beside another's install.
import { groupKind } from "../../model/object";
import type { Ref } from "../../model/object";
import type { PublicRecord } from "../../model/state";
import type { StackView } from "../scope";

/** Charts leave their own name out where the release's contains it, so one name may be all that is left of the other. */
function isSameButForRelease(old: string, oldRelease: string, next: string, nextRelease: string): boolean {
  if (!old.includes(oldRelease) || !next.includes(nextRelease)) return false;
  const rest = (name: string, release: string) => name.replace(release, "").split("-").filter(Boolean).join("-");
  const [oldRest, nextRest] = [rest(old, oldRelease), rest(next, nextRelease)];
  const absorbs = (release: string, shorter: string, longer: string) =>
    longer.endsWith(shorter) && release.includes(longer.slice(0, longer.length - shorter.length).replace(/-$/, ""));
  return absorbs(nextRelease, nextRest, oldRest) || absorbs(oldRelease, oldRest, nextRest);
}

/** Advice for the plan, if most of these objects are declared again under another resource's name. */
export function renamedReleaseAdvice(stack: StackView, records: readonly PublicRecord[]): string | undefined {
  const named = records.flatMap(({ ref, applied }) => {
    const release = applied?.chart?.release.split("/").at(-1);
    return release && ref.name.includes(release) ? { ref, release } : [];
  });
  const [first] = named;
  if (!first) return undefined;
  const declarations = stack.declarations();
  const isBeside = (a: Ref, b: Ref) => groupKind(a) === groupKind(b) && a.namespace === b.namespace;
  const successors = named.flatMap(
    ({ ref, release }) =>
      declarations.find(
        (other) =>
          other.resource !== release &&
          isBeside(ref, other.ref) &&
          isSameButForRelease(ref.name, release, other.ref.name, other.resource),
      )?.resource ?? [],
  );
  if (successors.length * 2 <= named.length) return undefined;
  return (
    `If "${successors[0]}" is the release ${first.release} under a new name, give its chart releaseName: "${first.release}", ` +
    "and the objects keep their names and their data."
  );
}
