// Holds a plan against what the containers of a real node do.
import * as fs from "node:fs";
import * as path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { app, containerIds, running } from "./node";

/** For the tests that are not about the stability of new pods. */
export const started = (objects, config = {}) => running(objects, { stableFor: 0, ...config });

/** That nothing happens can only be seen by giving the controllers and the kubelet some time. */
export const QUIET = 3000;

/** Brings the stack to these objects. `survivors` counts the containers that ran before and still run. */
export async function change({ space, stack }, ...objects) {
  const before = await containerIds(space);
  const plans = await stack.declare(...objects).converge();
  await sleep(QUIET);
  const after = await containerIds(space);
  return { plans, plan: plans[0], survivors: after.filter((id) => before.includes(id)).length, running: after.length };
}

export const barePod = (options = {}) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "web", labels: { app: "web" } },
  spec: app(options).spec.template.spec,
});

/** A Job that is not awaited, since it runs until it is stopped. */
export const endlessJob = ({ spec = {}, pod = {}, ...options } = {}) => ({
  apiVersion: "batch/v1",
  kind: "Job",
  metadata: { name: "task", annotations: { "pulumi.com/skipAwait": "true" } },
  spec: { template: { spec: barePod({ ...options, pod: { ...pod, restartPolicy: "Never" } }).spec }, ...spec },
});

/** A folder of the host that containers see as /shared, and the lines that they have written to /shared/log. */
export function sharedLog(space) {
  const folder = path.join(process.env.SANDBOX, "volumes", space.name);
  fs.mkdirSync(folder, { recursive: true });
  const file = path.join(folder, "log");
  fs.writeFileSync(file, "");
  return {
    container: { volumeMounts: [{ name: "shared", mountPath: "/shared" }] },
    pod: { volumes: [{ name: "shared", hostPath: { path: folder } }] },
    touch: (name) => fs.writeFileSync(path.join(folder, name), ""),
    lines: () => fs.readFileSync(file, "utf8").split("\n").filter(Boolean),
  };
}
