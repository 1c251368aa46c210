// The set of secrets in the program's process, which decides which outputs are secret.
import { looksNamespaced } from "../core/kinds";
import { patchManager, refOf } from "../core/model";
import type { KubeDocument } from "../core/model";
import { fieldsOfUnknownWriters, secretFieldsOf, secretPaths, SecretSet } from "../core/secrets";
import type { Built } from "./build";
import { isMocked } from "./mocks";
import { currentRun } from "./registrations";
import { previousStates } from "./sources/stack";

interface ProgramSecrets {
  readonly set: SecretSet;
  learningStored?: Promise<void>;
}

const byRun = new WeakMap<object, ProgramSecrets>();

function programSecrets(): ProgramSecrets {
  const secrets = byRun.get(currentRun()) ?? { set: new SecretSet() };
  byRun.set(currentRun(), secrets);
  return secrets;
}

/** `name` is that of a single object, where it is not the one in the program. */
export function learnSecrets({ program, destination }: Built, name?: string): void {
  const { set } = programSecrets();
  let fallback: string | undefined;
  for (const { manifest, secrets = [] } of program.objects) {
    const namespace = looksNamespaced(manifest)
      ? manifest.metadata.namespace || (fallback ??= destination.namespace())
      : undefined;
    const holder = {
      ref: { ...refOf(manifest), namespace, name: name ?? manifest.metadata.name },
      document: manifest,
      paths: secretPaths(manifest, secrets),
    };
    set.learnDeclared({ ...holder, patch: program.patch && patchManager(program.stackName, program.urn) });
  }
  for (const { secretTexts = [] } of program.releases ?? []) set.add(secretTexts);
}

/** The program may be yet to declare the resource that wrote a secret, so the stored states are read where a writer is unknown. */
export async function secretOutputFields(live: KubeDocument, options: { inDoubt: boolean }): Promise<string[]> {
  const secrets = programSecrets();
  if (!isMocked() && fieldsOfUnknownWriters(secrets.set, live).length > 0) {
    await (secrets.learningStored ??= previousStates().then((states) => {
      for (const state of states) secrets.set.learnState(state, { outdated: true });
    }));
  }
  return secretFieldsOf(secrets.set, live, options);
}
