import { setImmediate as nextTurn } from "node:timers/promises";
import * as pulumi from "@pulumi/pulumi";
import { resourceType } from "../core";
import type { Program, State } from "../core";
import { PROVIDER_STUB } from "./stub";

const registrations: Promise<unknown>[] = [];

/** Resolves once every resource of ours that the program has made so far is planned, or applied and ready. */
async function allRegistered(): Promise<void> {
  for (let count = -1; count !== registrations.length; await nextTurn()) {
    count = registrations.length;
    await Promise.allSettled(registrations);
  }
}

/** See provider/pruner.ts. */
class Pruner extends pulumi.CustomResource {
  constructor(name: string, set: pulumi.Resource, urn: string) {
    const props = {
      __provider: PROVIDER_STUB,
      __preview: pulumi.runtime.isDryRun(),
      __prunes: allRegistered().then(() => urn),
    };
    // The provider enforces the set's protection itself, with a better message.
    super(resourceType("Pruner"), name, props, { parent: set, protect: false, retainOnDelete: false });
  }
}

/** Gives a set its companion. `result` resolves once the set is planned, or applied and ready. */
export function addPruner(
  name: string,
  set: pulumi.Resource,
  result: Promise<{ program: Program; state?: State } | undefined>,
): void {
  registrations.push(result);
  void result.then((known) => known?.program.pruned && new Pruner(name, set, known.program.urn));
}
