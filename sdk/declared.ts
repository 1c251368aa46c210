// Tells the provider what Pulumi would keep from it. provider/engine/declared.ts and newer-access.ts say why.
import * as pulumi from "@pulumi/pulumi";
import { refOf } from "../core/model";
import type { Program } from "../core/model";
import { openDeclared } from "../provider/engine/declared";
import type { DeclaredByResource } from "../provider/engine/host";
import { newerAccessWriter } from "../provider/engine/newer-access";
import type { StoredAccess } from "../provider/engine/newer-access";
import { isLastCallWanted } from "../provider/engine/run-files";
import type { Built } from "./build";
import { isMocked } from "./mocks";
import { currentRun } from "./registrations";

export function declaredBy({ urn, objects, unknown, stackSettings, ownSettings }: Program): DeclaredByResource {
  const namespace = ownSettings.namespace ?? stackSettings.namespace;
  const refs = objects.map(({ manifest }) => ({
    ...refOf(manifest),
    namespace: manifest.metadata.namespace || namespace,
  }));
  return { urn, refs, incomplete: unknown && true };
}

function openFiles() {
  const engine = pulumi.runtime.getEngine() as { getChannel(): { getTarget(): string } } | undefined;
  if (!engine || isMocked()) return {};
  const address = engine
    .getChannel()
    .getTarget()
    .replace(/^dns:\/*/, "");
  return { address, declared: openDeclared(address), writeAccess: newerAccessWriter(address) };
}

/** The Automation API runs many programs in one process. */
const filesByRun = new WeakMap<object, ReturnType<typeof openFiles>>();

function filesOfThisRun() {
  const files = filesByRun.get(currentRun()) ?? openFiles();
  filesByRun.set(currentRun(), files);
  return files;
}

/** Call it when Pulumi has answered with a resource's state. If that has another kubeconfig, Pulumi has ignored ours. */
export function tellNewerAccess(stored: StoredAccess, { program, destination }: Built): void {
  const { kubeconfig, context } = destination.settings;
  if (program.ownKubeconfig && kubeconfig !== stored.kubeconfig)
    filesOfThisRun().writeAccess?.(stored, { kubeconfig, context });
}

/** Resolves as `building` does, once the provider can know of it. One that cannot be built may declare anything. */
export async function tellDeclared<T extends { program: Program }>(urn: string, building: Promise<T>): Promise<T> {
  const file = filesOfThisRun().declared;
  const built = await building.catch((error: unknown) => {
    file?.append([{ urn, refs: [], incomplete: true }]);
    throw error;
  });
  // A Patch owns no object.
  if (!built.program.patch) file?.append([declaredBy(built.program)]);
  return built;
}

export function providerWantsLastCall(): boolean {
  const { address } = filesOfThisRun();
  return address !== undefined && isLastCallWanted(address);
}
