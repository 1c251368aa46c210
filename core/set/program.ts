// Plans what one resource of the program declares, beside the other resources of its stack.
import { isCrd } from "../kinds/kinds";
import type { Program } from "../model/program";
import type { Access, State } from "../model/state";
import { plannedUsesOf } from "../plan/removal/in-use";
import type { RestartLedger, Writer } from "../plan/restarts/ledger";
import type { RunningStack, Scope, Target } from "../plan/scope";
import { definitionIn } from "../plan/targets";
import { definitionsIn, planSet, resolveSet } from "./plan";
import type { SetPlan } from "./set-plan";

export interface ProgramPlan extends SetPlan {
  /** The names of the CRDs in its charts' `crds/`. */
  readonly chartCrds: string[];
  readonly writer: Writer;
}

export async function planProgram(
  scope: Scope & { readonly stack: RunningStack & { readonly restarts: RestartLedger } },
  program: Program,
  access: Access,
  state?: State,
): Promise<ProgramPlan> {
  const { stack } = scope;
  const name = stack.nameOf(program.urn);
  for (const { secretTexts = [] } of program.releases ?? []) stack.secrets.add(secretTexts);
  const resolved = await resolveSet(scope, program, access, state);
  // As under Helm, of two charts that bring the same CRD, the first installs it.
  const isTaken = ({ ref, desired, record }: Target) =>
    desired.keep && !record && (stack.declarationOf(ref)?.resource ?? name) !== name;
  const targets = resolved.targets.filter((target) => !isTaken(target));
  const chartCrds = program.objects.flatMap(({ keep, manifest }) => (keep ? manifest.metadata.name : []));

  // Before anything is read, since other resources are being planned at the same time.
  stack.declare(program.urn, targets, scope);
  stack.noteChartCrds(chartCrds);
  for (const target of targets) {
    const { manifest } = target.normalized;
    stack.secrets.learnTarget(target);
    if (isCrd(manifest)) stack.definitions.set(...definitionIn(manifest, false));
  }

  const writer = stack.restarts.open(scope, program.urn);
  const planned = await planSet({ ...resolved, targets }, writer).catch((error: unknown) => {
    writer.phase = "failed";
    throw error;
  });
  stack.notePlanned(program.urn, plannedUsesOf(planned.changes));
  for (const [kind, definition] of definitionsIn(planned.changes)) stack.definitions.set(kind, definition);
  for (const { target, live } of planned.changes) if (live) stack.secrets.learnTarget(target, live);
  for (const { hooks } of planned.releaseChanges.values())
    for (const { target } of hooks) stack.secrets.learnTarget(target);
  return { ...planned, chartCrds, writer };
}
