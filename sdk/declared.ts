// Tells the provider what each resource declares. provider/engine/declared.ts says why.
import * as pulumi from "@pulumi/pulumi";
import { refOf } from "../core/model";
import type { Program } from "../core/model";
import { openDeclared } from "../provider/engine/declared";
import type { DeclaredByResource } from "../provider/engine/host";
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

/** The Automation API runs many programs in one process. */
const files = new WeakMap<object, ReturnType<typeof openDeclared>>();

function fileOfThisRun() {
  const engine = pulumi.runtime.getEngine() as { getChannel(): { getTarget(): string } } | undefined;
  if (!engine || isMocked()) return undefined;
  const run = currentRun();
  if (!files.has(run))
    files.set(
      run,
      openDeclared(
        engine
          .getChannel()
          .getTarget()
          .replace(/^dns:\/*/, ""),
      ),
    );
  return files.get(run);
}

/** Resolves as `building` does, once the provider can know of it. One that cannot be built may declare anything. */
export async function tellDeclared<T extends { program: Program }>(urn: string, building: Promise<T>): Promise<T> {
  const file = fileOfThisRun();
  const built = await building.catch((error: unknown) => {
    file?.append([{ urn, refs: [], incomplete: true }]);
    throw error;
  });
  // A Patch owns no object.
  if (!built.program.patch) file?.append([declaredBy(built.program)]);
  return built;
}
