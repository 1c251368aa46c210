// Registers each set's companion resource. provider/removal/pruner.ts says what it is for.
import { AsyncResource } from "node:async_hooks";
import { setImmediate as nextTurn } from "node:timers/promises";
import * as pulumi from "@pulumi/pulumi";
import type { Program } from "../core/model";
import { resourceType } from "../provider/stored/deployment";
import { providerWantsLastCall } from "./declared";
import { currentRun, servesPlugin } from "./registrations";
import { PROVIDER_STUB } from "./stub";
import { skipTransformations } from "./transformations";

interface Registered {
  readonly program: Program;
  readonly sources: ReadonlyArray<{ readonly hashed?: boolean }>;
  /** In a preview: it exists, and may be about to get another object. */
  readonly mayBeRenamed?: boolean;
  /** Absent where a preview does not know it. */
  readonly state?: { readonly records: ReadonlyArray<{ readonly dropped?: boolean }> };
}

/** Our resources in one run of a program. */
class Registrations {
  private readonly results: Promise<Registered | undefined>[] = [];
  private readonly programEnded = new Promise<void>((resolve) => {
    // Under Pulumi's language host, Node runs out of work once the program has made all its resources, also those
    // behind an `await` or an `apply`. An inline program or a test shares its process, which may never be idle.
    if (process.env.PULUMI_NODEJS_MONITOR) process.once("beforeExit", () => resolve());
    else resolve();
  });
  private settling?: Promise<void>;

  get isEmpty(): boolean {
    return this.results.length === 0;
  }

  add(result: Promise<Registered | undefined>): void {
    this.results.push(result);
    this.settling = undefined;
  }

  /** Resolves once every resource of ours is planned, or applied and ready. */
  async all(): Promise<void> {
    await this.programEnded;
    return (this.settling ??= this.settle());
  }

  private async settle(): Promise<void> {
    for (;;) {
      const settled = await Promise.allSettled(this.results);
      await nextTurn();
      if (settled.length === this.results.length) return;
    }
  }
}

/** The Automation API runs many programs in one process, and a failed one leaves promises that never settle. */
const byStack = new WeakMap<object, Registrations>();

function currentRegistrations(): Registrations {
  const stack = currentRun();
  const registrations = byStack.get(stack) ?? new Registrations();
  byStack.set(stack, registrations);
  return registrations;
}

class Pruner extends pulumi.CustomResource {
  constructor(name: string, set: pulumi.Resource, { program }: Registered) {
    const props = {
      __provider: PROVIDER_STUB,
      __preview: pulumi.runtime.isDryRun(),
      __early: servesPlugin() || undefined,
      __prunes: program.urn,
    };
    // The provider enforces the set's protection itself, with a better message.
    super(resourceType("Pruner"), name, props, {
      parent: set,
      protect: false,
      retainOnDelete: false,
      transformations: [skipTransformations],
    });
  }
}

/** A read, which Pulumi does not count as a change. provider/removal/staying.ts says what it is for. */
class LastCall extends pulumi.CustomResource {
  constructor(provider: pulumi.ProviderResource | undefined) {
    const options = { id: "preview", provider, transformations: [skipTransformations] };
    super(resourceType("Removals"), "removed resources", { __provider: PROVIDER_STUB, __lastCall: true }, options);
  }
}

/** Only under Pulumi's language host is the program's end seen. A program that has failed has not declared all. */
async function makeLastCall(registrations: Registrations, set: pulumi.Resource): Promise<void> {
  if (!pulumi.runtime.isDryRun() || !process.env.PULUMI_NODEJS_MONITOR || servesPlugin()) return;
  await registrations.all();
  if (providerWantsLastCall() && !pulumi.log.hasErrors()) new LastCall(set.getProvider(resourceType("Any")));
}

function needsCompanion({ program, sources, state, mayBeRenamed }: Registered): boolean {
  // An up that leaves a new set out, as `--exclude` does, gives it no state. Its companion would have no parent.
  if (!program.pruned || (!state && !pulumi.runtime.isDryRun())) return false;
  if (!program.single || sources.some(({ hashed }) => hashed)) return true;
  // A single object has one only once it was renamed.
  return state ? state.records.some(({ dropped }) => dropped) : mayBeRenamed === true;
}

const mayPrune = ({ state }: Registered) => !state || state.records.some(({ dropped }) => dropped);

/**
 * The program's own dependants of a set wait for the plugin's answer, so in an up it waits for no other set. In a preview
 * that is quick, and spares most moves from being shown as a delete first.
 */
const waitsForOthers = (own: Registered) => !servesPlugin() || (pulumi.runtime.isDryRun() && mayPrune(own));

const additions = new WeakMap<pulumi.Resource, Promise<unknown>>();

/** Resolves once the set has been given its companion, or needs none. */
export const companionAdded = (set: pulumi.Resource) => additions.get(set);

/** Gives a set its companion. `result` resolves once the set is planned, or applied and ready. */
export function addPruner(name: string, set: pulumi.Resource, result: Promise<Registered | undefined>): void {
  const registrations = currentRegistrations();
  if (registrations.isEmpty) void makeLastCall(registrations, set);
  registrations.add(result);
  const register = AsyncResource.bind((own: Registered) => new Pruner(name, set, own));
  const added = result.then(
    async (own) => {
      if (!own || !needsCompanion(own)) return;
      if (waitsForOthers(own)) await registrations.all();
      register(own);
    },
    // Pulumi reports the set's own failure.
    () => undefined,
  );
  additions.set(set, added);
}
