import type { Expectation } from "../model/expectation";
import type { KubeDocument } from "../model/object";
import { formatPath } from "../model/path";
import type { Path } from "../model/path";
import { diff } from "./diff";
import { Mask } from "./mask";
import { stripServerFields } from "./normalize";
import { Ownership } from "./ownership";
import { PathIndex } from "./path-index";

/** The real write allocates ports and addresses anew, so they differ from the dry run's. */
const isAllocated = (path: Path) => /nodePort|clusterIP|healthCheckNodePort/.test(formatPath(path));

/** The masked paths, among the planned changes and in the pod template, at which `result` is not as planned. */
export function findUnexpectedChanges({ live, planned, secrecy }: Expectation, result: KubeDocument): string[] {
  const owners = Ownership.of(live);
  const missed = diff(stripServerFields(planned), stripServerFields(result), owners);
  if (missed.length === 0) return [];
  const intended = diff(stripServerFields(live), stripServerFields(planned), owners);
  const watched = new PathIndex<Path>([["spec", "template"], ...intended.map(({ path }) => path)], (path) => path);
  const mask = new Mask(secrecy);
  return missed
    .filter(({ path }) => !isAllocated(path) && watched.overlapping(path).length > 0)
    .map(({ path }) => formatPath(mask.path(path)));
}
