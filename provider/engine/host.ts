// All that a run needs to know and that Pulumi's calls do not say. The rest of this folder finds it out.
import type { Access, ClusterId, Known, ObjectPlan, Ref, Settings } from "../../core/model";
import { parseStackConfig } from "../../core/rules";
import type { Effective } from "../../core/rules";
import type { PlannedUse } from "../../core/graph";
import type { Deployment } from "../stored/deployment";
import type { Command } from "./command-line";

/** What one resource has to show. It holds no secret. */
export interface PlanEntry {
  /** Absent where Pulumi is deleting the resource. */
  readonly urn?: string;
  /** The id of the resource, if this is the preview of its removal. */
  readonly removed?: string;
  /** What its writes change about what workloads use. */
  readonly uses?: PlannedUse[];
  /** What a Patch patches, and as whom. */
  readonly patch?: { readonly ref: Ref; readonly manager: string };
  readonly plans: ObjectPlan[];
  /** Absent while the kubeconfig is unknown. */
  readonly cluster?: ClusterId;
  /** All the objects that the resource declares, and its rules. Absent where the entry is about removals. */
  readonly declared?: {
    readonly owner: string;
    readonly refs: Ref[];
    readonly rules: Effective["rules"];
    readonly chartCrds: string[];
  };
  /** It is a prune that was planned before the program's end. A later one for the same URN takes its place. */
  readonly provisional?: { readonly problems: readonly string[] };
  /** It says which pods cannot start, as far as the program has been planned. The cluster's next such entry takes its place. */
  readonly interim?: true;
  /** Values that rules keep in earlier entries, and that have turned out to be secrets of this resource. */
  readonly lateSecrets?: string[];
}

/** What the program says of one of its resources. */
export interface DeclaredByResource {
  readonly urn: string;
  /** A ref has the namespace that the program gave, if any. */
  readonly refs: Ref[];
  /** It may declare more, whose names are not known. */
  readonly incomplete?: boolean;
}

/** Which stack a run is on, as far as Pulumi's calls say. */
export interface StackClue {
  /** `organization/project/stack` */
  readonly name: string;
  /** The name is from the state of the resource with this id, and the stack may have been renamed since. */
  readonly storedBy?: string;
}

/** What an up's preview leaves for its update. */
export interface Notes<Note> {
  /** In the preview. */
  add(notes: readonly Note[]): void;
  /** In the update. Empty if there was no preview. */
  all(): Note[];
}

/** The output of `pulumi config --json`. A secret has a value only if it was decrypted. */
export type StackConfig = Record<string, { value?: string; secret: boolean }>;

export interface Host {
  readonly command: Known<Command>;
  /** Where the user typed the command, if that is known. */
  readonly shellFolder?: string;
  /** Aborted when the user cancels the run. */
  readonly signal: AbortSignal;
  /** How many characters of state a failed step can bring back to Pulumi. */
  readonly roomForFailedState: number;
  report(entry: PlanEntry, preview: boolean): void;
  /** Shows progress and warnings. */
  say(line: string): void;
  notes<Note>(topic: string): Notes<Note>;
  /** What the program has declared so far in a run that is not whole, also in resources that Pulumi leaves out. */
  declared(): Known<DeclaredByResource[]>;
  /** Says whether the program should make one more call when a preview ends. */
  wantLastCall(wanted: boolean): void;
  /** The credentials that the program has now, for a resource that Pulumi presents with those of its last up. */
  newerAccess(stored: { owner: string; kubeconfig: string }): Access | undefined;
  exportStack(stack: StackClue, decrypted: boolean): Promise<Known<Deployment>>;
  /** The states of the backend's other stacks that have this one's project or its last name, as a renamed one would. */
  exportRelatives(stack: StackClue): Promise<Known<Deployment[]>>;
  /** The stack's config as it is now. A provider's `configure` gets that of the last up in a refresh or a destroy. */
  stackConfig(stack: StackClue, decrypted: boolean): Promise<Known<StackConfig>>;
  /** Where the stack's state is kept, as `pulumi whoami` says it. */
  backendUrl(): Promise<Known<string>>;
}

/** Names the file to which the provider appends each `PlanEntry`, in place of printing them. `kubesteady preview` sets it. */
export const PLAN_FILE_VARIABLE = "KUBESTEADY_PLAN_FILE";

export const NO_NOTES: Notes<never> = { add: () => undefined, all: () => [] };

export function settingsIn(config: StackConfig): Settings {
  const entries = Object.entries(config);
  return parseStackConfig(
    Object.fromEntries(entries.map(([key, { value }]) => [key, value])),
    entries.filter(([, { secret }]) => secret).map(([key]) => key),
  );
}
