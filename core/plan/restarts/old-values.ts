// A running container never sees a new value in its environment, or in a file that is mounted with `subPath`.
import { quirksOf, replicasOf } from "../../kinds/kinds";
import { dig, objectsIn } from "../../model/json";
import type { JsonObject } from "../../model/json";
import type { KubeDocument } from "../../model/object";
import { formatPath } from "../../model/path";
import type { ObjectPlan } from "../../model/plan";
import { SECRET } from "../../secrets/redact";

/** Whether the workload's pods go on with what this changed ConfigMap or Secret held when they started. */
export function keepsOldValues(workload: KubeDocument, { kind, name, changes }: ObjectPlan): boolean {
  if (!quirksOf(workload).rolling || replicasOf(workload) === 0) return false;
  const source = kind === "Secret" ? "secret" : "configMap";
  const isChanged = (key: unknown) =>
    changes.some(({ path }) => path === "data" || path.includes(SECRET) || path === formatPath(["data", `${key}`]));
  const podSpec = dig(workload, "spec", "template", "spec");
  const inContainers = (list: string) =>
    objectsIn(dig(podSpec, "containers")).flatMap((container) => objectsIn(container[list]));

  const readsChangedKey = (variable: JsonObject) => {
    const reference = dig(variable, "valueFrom", `${source}KeyRef`);
    return dig(reference, "name") === name && isChanged(dig(reference, "key"));
  };
  const mountsChangedKey = ({ name: volumeName, subPath }: JsonObject) => {
    const volume = objectsIn(dig(podSpec, "volumes")).find((one) => one.name === volumeName);
    const item = objectsIn(dig(volume, source, "items")).find(({ path }) => path === subPath);
    const isOurs = dig(volume, source, kind === "Secret" ? "secretName" : "name") === name;
    return subPath !== undefined && isOurs && isChanged(item?.key ?? subPath);
  };
  return (
    inContainers("envFrom").some((from) => dig(from, `${source}Ref`, "name") === name) ||
    inContainers("env").some(readsChangedKey) ||
    inContainers("volumeMounts").some(mountsChangedKey)
  );
}
