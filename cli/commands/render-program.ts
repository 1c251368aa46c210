// `kubesteady render` with no path: the objects that a preview of the program declares.
import * as path from "node:path";
import { isKindOf, notFound, parseObjectName } from "../../core/inspect";
import type { ObjectName } from "../../core/inspect";
import { rankOf } from "../../core/kinds";
import { describeRef, emptyPlan, hasUnknown, refOf, UserError } from "../../core/model";
import type { KubeDocument, Ref } from "../../core/model";
import { listed, plural } from "../../core/report";
import { maskPlan, Redactor, SECRET } from "../../core/secrets";
import { privateFolder } from "../../core/sources";
import { receiveRendered } from "../../provider/plans/rendered";
import type { RenderedResource } from "../../provider/plans/rendered";
import { runPreview } from "../pulumi-preview";
import { secrets } from "../secrets";
import { Stack } from "../stack";
import type { StackOptions } from "../stack";

export interface RenderProgramOptions extends StackOptions {
  readonly resource?: string[];
  readonly object?: string[];
  readonly namespace?: string;
  readonly showSecrets?: boolean;
}

type Rendered = RenderedResource["objects"][number];

const MAX_NAMED = 5;

const nameOf = (urn: string) => urn.split("::").slice(3).join("::");

async function readProgram(stack: Stack) {
  const folder = privateFolder();
  try {
    const channel = receiveRendered(path.join(folder.path, "rendered"));
    const { failure, entries } = await runPreview(stack, { command: ["preview"], env: channel.env });
    // A part of the objects could be taken for all of them.
    if (failure !== undefined) throw new UserError(failure);
    const patches = entries.flatMap(({ urn, patch }) => (urn && patch ? { urn, ref: patch.ref } : []));
    // Pulumi plans resources in no fixed order.
    return { resources: channel.read().sort((a, b) => nameOf(a.urn).localeCompare(nameOf(b.urn))), patches };
  } finally {
    folder.remove();
  }
}

function pickResources<Resource extends { urn: string }>(
  all: readonly Resource[],
  names: readonly string[] | undefined,
) {
  return all.filter(({ urn }) => names?.some((name) => name === urn || name === nameOf(urn)) ?? true);
}

function pickObjects(
  all: readonly Rendered[],
  wanted: readonly ObjectName[],
  namespace: string | undefined,
): Rendered[] {
  const here = all.filter(({ declared }) => namespace === undefined || declared.metadata.namespace === namespace);
  const fits = (name: ObjectName, { declared }: Rendered) =>
    declared.metadata.name === name.name && isKindOf(name.kind, declared);
  const missing = wanted.find((name) => !here.some((object) => fits(name, object)));
  if (missing) {
    const refs = all.map(({ declared }) => refOf(declared));
    throw notFound({ ...missing, namespace }, refs, "among the objects to render", "Check the name, and the stack.");
  }
  return here.filter((object) => wanted.length === 0 || wanted.some((name) => fits(name, object)));
}

/** As the plan of a new object shows it. */
function masked({ declared, secrets: paths = [] }: Rendered): KubeDocument {
  const ref = refOf(declared);
  const manifest = new Redactor(ref, paths).value([], declared);
  return maskPlan(secrets, { ...emptyPlan(ref, "create"), manifest }).manifest as KubeDocument;
}

/** Why kubectl must not be given these objects as they are. */
function flawsOf(resources: readonly RenderedResource[], objects: readonly Rendered[], hasPicked: boolean): string[] {
  const picked = new Set(objects);
  const unknown = [
    ...resources.flatMap(({ urn, incomplete }) => (incomplete && !hasPicked ? `the resource ${nameOf(urn)}` : [])),
    ...objects.flatMap(({ declared }) => (hasUnknown(declared) ? describeRef(refOf(declared)) : [])),
  ];
  const inUse = resources.filter((resource) => resource.objects.some((object) => picked.has(object)));
  const servers = new Map(
    inUse.flatMap(({ cluster }) => (cluster ? [[cluster.uid ?? cluster.server, cluster.server]] : [])),
  );
  return [
    ...inUse.flatMap(({ guesses }) => guesses),
    unknown.length > 0 && `Parts of ${listed(unknown, MAX_NAMED)} are not known yet. Run \`pulumi up\` first.`,
    servers.size > 1 &&
      `These objects belong to different clusters: ${listed([...servers.values()])}. Pick those of one with --resource.`,
  ].flatMap((flaw) => flaw || []);
}

function tellLeftOut(resources: readonly RenderedResource[], patched: readonly Ref[]): void {
  const hooks = resources.reduce((sum, resource) => sum + resource.hooks, 0);
  if (hooks > 0)
    console.error(`Left out: ${plural(hooks, "Helm hook")}, which kubectl would run as soon as it applied them.`);
  if (patched.length > 0) {
    const names = listed([...new Set(patched.map(describeRef))], MAX_NAMED);
    console.error(`Left out: what a Patch changes in ${names}, since a patch is not a whole object.`);
  }
}

export async function renderProgram(options: RenderProgramOptions): Promise<KubeDocument[]> {
  const wanted = options.object?.map((text) => parseObjectName(text)) ?? [];
  const all = await readProgram(new Stack(options));
  for (const { objects, secretTexts } of all.resources) {
    secrets.add(secretTexts);
    for (const { declared, secrets: paths } of objects)
      secrets.learnDeclared({ ref: refOf(declared), document: declared, paths });
  }

  const everything = [...all.resources, ...all.patches];
  const unknownName = options.resource?.find((name) => pickResources(everything, [name]).length === 0);
  if (unknownName !== undefined) {
    const names = listed([...new Set(everything.map(({ urn }) => nameOf(urn)))], 20) || "none";
    throw new UserError(`The program has no kubesteady resource named ${unknownName}. It has ${names}.`);
  }
  const resources = pickResources(all.resources, options.resource);
  const objects = pickObjects(
    resources.flatMap((resource) => resource.objects),
    wanted,
    options.namespace,
  );

  const flaws = flawsOf(resources, objects, wanted.length > 0);
  if (options.showSecrets && flaws.length > 0) throw new UserError(flaws.join("\n"));
  for (const flaw of flaws) console.error(`warning: ${flaw}`);
  if (wanted.length === 0)
    tellLeftOut(
      resources,
      pickResources(all.patches, options.resource).map(({ ref }) => ref),
    );
  if (objects.length === 0) console.error("There are no objects to render.");

  // kubectl applies in order, and needs a Namespace before what is in it.
  const ordered = objects.toSorted((a, b) => rankOf(a.declared) - rankOf(b.declared));
  if (options.showSecrets) return ordered.map(({ declared }) => declared);
  const shown = ordered.map(masked);
  if (JSON.stringify(shown).includes(SECRET)) console.error("Secrets are masked. Pass --show-secrets to print them.");
  return shown;
}
