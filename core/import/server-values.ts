// What the API server adds to built-in objects beyond the defaults of `kinds/defaults.ts`.
import { dig, field } from "../model/json";
import type { Json } from "../model/json";
import { groupKind } from "../model/object";
import type { KubeDocument } from "../model/object";
import { endsWith, isPath, metadataKey } from "../model/path";
import type { Path } from "../model/path";

/** The fields of `spec` that are allocated or filled in at admission. `*` stands for any item of a list. */
const FILLED_IN: Record<string, string[]> = {
  Service: ["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy", "healthCheckNodePort", "ports.*.nodePort"],
  PersistentVolumeClaim: ["storageClassName", "volumeName"],
  Pod: [
    "nodeName",
    "priority",
    "priorityClassName",
    "overhead",
    "tolerations",
    "imagePullSecrets",
    "ephemeralContainers",
  ],
  "Job.batch": ["selector"],
  "Ingress.networking.k8s.io": ["ingressClassName"],
};

/** With no `managedFields` to say whether a person chose them, only those go that nobody is likely to depend on. */
const ALWAYS_FILLED_IN = ["clusterIP", "clusterIPs", "healthCheckNodePort", "nodeName", "priority", "selector"];

const isTokenVolume = (value: Json) => /^kube-api-access-\w{5}$/.test(`${field(value, "name")}`);

/**
 * For a value that no field manager owns. That alone does not make it the server's: a Secret's `data` has no owner if it
 * was applied as `stringData`, nor has a field that was written under another API version.
 */
export function isFilledIn(live: KubeDocument, path: Path, value: Json): boolean {
  const hasManagers = live.metadata.managedFields !== undefined;
  if (metadataKey(path)?.in === "object") return hasManagers;
  if (groupKind(live) === "Pod" && isTokenVolume(value)) return true;
  if (groupKind(live) === "Pod" && isPath(path, "spec", "serviceAccountName")) return value === "default";

  const name = FILLED_IN[groupKind(live)]?.find((dotted) => isPath(path, "spec", ...dotted.split(".")));
  if (!name || (name === "clusterIP" && value === "None") || dig(live, "spec", "manualSelector") === true) return false;
  if (hasManagers || ALWAYS_FILLED_IN.includes(name)) return true;
  return name.startsWith("ipFamil") && dig(live, "spec", "ipFamilyPolicy") === "SingleStack";
}

/** Whether a value that equals its default has to stay, because that default holds only beside other fields. */
export function isWorthSpellingOut(live: KubeDocument, path: Path): boolean {
  // Without these, a reader or kubectl's validation would stumble.
  if (path.at(-1) === "apiGroup" || isPath(path, "spec", "policyTypes")) return true;

  const job = groupKind(live) === "CronJob.batch" ? dig(live, "spec", "jobTemplate", "spec") : live.spec;
  if (endsWith(path, "spec", "completions"))
    return (field(job, "parallelism") ?? 1) !== 1 || field(job, "completionMode") === "Indexed";
  if (endsWith(path, "spec", "parallelism"))
    return groupKind(live) === "Job.batch" && field(job, "completions") === undefined;
  return endsWith(path, "spec", "backoffLimit") && field(job, "backoffLimitPerIndex") !== undefined;
}

/** Go writes out a struct that is empty. Elsewhere `{}` has a meaning, as in `emptyDir` or in a selector. */
export const meansNothingWhenEmpty = (path: Path) =>
  ["metadata", "resources", "securityContext", "status", "affinity", "lifecycle"].includes(path.at(-1) as string);
