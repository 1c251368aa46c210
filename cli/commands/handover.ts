// Takes pulumi-kubernetes' resources out of the state. Left in, each would delete its object once the program drops it.
import * as fs from "node:fs";
import * as path from "node:path";
import { createInterface } from "node:readline";
import { describeRef, UserError } from "../../core/model";
import { plural } from "../../core/report";
import { settingsIn } from "../../provider/engine/host";
import type { StateResource } from "../../provider/stored/deployment";
import {
  PULUMI_KUBERNETES_SETTINGS,
  pulumiKubernetesObject,
  pulumiKubernetesPatch,
  resourceName,
} from "../../provider/stored/pulumi-kubernetes";
import type { Stack } from "../stack";

export interface HandoverOptions {
  readonly yes?: boolean;
  readonly target?: string[];
}

async function confirmed(question: string): Promise<boolean> {
  process.stderr.write(`${question} Type yes to go on: `);
  const lines = createInterface({ input: process.stdin });
  try {
    for await (const line of lines) return /^y(es)?$/i.test(line.trim());
    process.stderr.write("\n");
    return false;
  } finally {
    lines.close();
  }
}

/** The state without these resources, and without anything that refers to them. */
export function without(resources: StateResource[], urns: Set<string>): StateResource[] {
  const remaining = resources.filter(({ urn }) => !urns.has(urn));
  // An unused provider would still have Pulumi load its plugin.
  const unused = ({ type, urn }: StateResource) =>
    type === "pulumi:providers:kubernetes" && !remaining.some(({ provider }) => provider?.startsWith(`${urn}::`));
  const gone = new Set([...urns, ...remaining.filter(unused).map(({ urn }) => urn)]);
  const parents = new Map(resources.map(({ urn, parent }) => [urn, parent]));
  const ancestor = (urn: string | undefined): string | undefined =>
    urn && gone.has(urn) ? ancestor(parents.get(urn)) : urn;
  const present = (list: string[] | null | undefined) => list?.filter((urn) => !gone.has(urn));
  return remaining
    .filter(({ urn }) => !gone.has(urn))
    .map((resource) => ({
      ...resource,
      parent: ancestor(resource.parent),
      deletedWith: gone.has(resource.deletedWith ?? "") ? undefined : resource.deletedWith,
      dependencies: present(resource.dependencies),
      replaceWith: present(resource.replaceWith),
      propertyDependencies:
        resource.propertyDependencies &&
        Object.fromEntries(
          Object.entries(resource.propertyDependencies).map(([name, list]) => [name, present(list) ?? null]),
        ),
    }));
}

export async function handover(stack: Stack, { yes, target }: HandoverOptions): Promise<void> {
  const [state, config, name] = await Promise.all([stack.state(), stack.config(), stack.name()]);
  const settings = settingsIn(config);
  const resources = state.deployment?.resources ?? [];
  const all = resources.flatMap(
    (resource) => pulumiKubernetesObject(resource) ?? pulumiKubernetesPatch(resource) ?? [],
  );
  const unmatched = target?.find((wanted) => !all.some(({ urn, resource }) => [urn, resource].includes(wanted)));
  if (unmatched)
    throw new UserError(
      `The stack has no pulumi-kubernetes resource ${unmatched}. Give a URN or a name from \`pulumi stack --show-urns\`.`,
    );
  const objects = all.filter(({ urn, resource }) => !target || target.includes(urn) || target.includes(resource));
  for (const { urn } of resources.filter(({ type }) => type === "kubernetes:helm.sh/v3:Release")) {
    console.error(`The Helm release "${resourceName(urn)}" stays: see "From Helm" in kubesteady's migration guide.`);
  }
  if (objects.length === 0)
    return console.log(`${stack.project}/${name} has no pulumi-kubernetes objects to hand over.`);

  for (const object of objects) console.log(`  ${describeRef(object)}  (resource "${object.resource}")`);
  const question = `Take ${plural(objects.length, "resource")} out of the state of ${stack.project}/${name}? The cluster is not touched.`;
  if (!yes && !(await confirmed(question))) throw new UserError("Nothing was changed. Answer yes, or pass --yes.");
  if (JSON.stringify((await stack.state()).deployment?.resources) !== JSON.stringify(resources)) {
    throw new UserError("The stack was updated meanwhile, so nothing was changed. Run this again.");
  }

  const backup = path.join(
    stack.folder,
    `kubesteady-backup-${name}-${new Date().toISOString().replace(/\D/g, "")}.json`,
  );
  fs.writeFileSync(backup, JSON.stringify(state, null, 2), { mode: 0o600, flag: "wx" });
  console.log(`The state is saved in ${backup}. \`pulumi stack import --file\` restores it.`);
  // Config first: it does no harm if the import fails, and the names are nowhere else once it succeeds.
  const entries = [...(settings.handedOver ?? []), ...objects].map(({ kind, namespace, name, resource }) =>
    JSON.stringify({ kind, namespace, name, resource }),
  );
  await stack.setConfig("kubesteady:handedOver", `[${[...new Set(entries)].join(", ")}]`);
  for (const setting of PULUMI_KUBERNETES_SETTINGS) {
    const { value, secret } = config[`kubernetes:${setting}`] ?? {};
    if (!value || settings[setting] !== undefined) continue;
    await stack.setConfig(`kubesteady:${setting}`, value, secret);
    console.log(`kubernetes:${setting} is copied to kubesteady:${setting}.`);
  }
  // What `.get` has read owns nothing, and would only keep pulumi-kubernetes' plugin needed.
  const reads = target ? [] : resources.filter(({ type, external }) => external && type.startsWith("kubernetes:"));
  const urns = new Set([...objects, ...reads].map(({ urn }) => urn));
  const deployment = { ...state.deployment, resources: without(resources, urns) };
  await stack.run(["stack", "import"], JSON.stringify({ ...state, deployment }));
  console.log(
    `Handed over ${plural(objects.length, "object")}. Now change the program to kubesteady, commit it with the stack's config file, and run \`pulumi up\`.`,
  );
}
