// All that lives between two of Pulumi's calls.
import { Activity, EndedPods } from "../../core/apply";
import { stackId, UNKNOWN } from "../../core/model";
import type { Access, Program, RecordedState } from "../../core/model";
import { combine, RuleSet } from "../../core/rules";
import type { Effective } from "../../core/rules";
import { Approval } from "../plans/approved";
import type { RunScope } from "./cluster-state";
import { Clusters } from "./clusters";
import { ConfirmedPlan } from "../plans/confirmed";
import type { Host } from "../engine/host";
import { PendingPlans } from "./pending-plans";
import { ProgramView } from "./program-view";
import { Progress } from "./progress";
import { RunSecrets } from "./secrets";
import { StoredStack } from "../stored/stack";

export type { RunScope };

/** One phase of one `pulumi` command: its preview, or its update. Nothing here outlives it. Each part owns its state. */
export class Run {
  readonly progress = new Progress();
  readonly activity = new Activity();
  readonly endedPods = new EndedPods();
  readonly pending = new PendingPlans();
  /** All that is shown through it is masked. */
  readonly host: Host;
  readonly stack: StoredStack;
  readonly program: ProgramView;
  readonly secrets: RunSecrets;
  readonly confirmedPlan: ConfirmedPlan;
  readonly approval: Approval;
  readonly clusters: Clusters;
  private readonly warned = new Set<string>();

  constructor(host: Host) {
    this.stack = new StoredStack(host);
    this.program = new ProgramView(host, this.progress);
    this.secrets = new RunSecrets(this.stack);
    this.host = this.secrets.guard(host);
    this.confirmedPlan = new ConfirmedPlan(host.notes("confirmed"));
    this.approval = new Approval(this.stack, host.shellFolder);
    this.clusters = new Clusters(this);
  }

  get preview(): boolean {
    return this.progress.preview;
  }

  warnOnce(line: string): void {
    if (!this.warned.has(line)) this.host.say(line);
    this.warned.add(line);
  }

  /** For a resource that the program declares. */
  async openProgram(program: Program, state?: RecordedState): Promise<{ scope: RunScope; access: Access }> {
    const settings = combine(program.stackSettings, program.ownSettings);
    const access = { kubeconfig: program.kubeconfig, context: settings.context };
    const scope = await this.openScope(settings, access, state, program.protect);
    this.program.noteActedOn(scope.marks.owner, program.urn);
    const given = program.customTimeouts;
    const customTimeouts = { write: state ? given?.update : given?.create, delete: given?.delete };
    return { scope: { ...scope, customTimeouts }, access };
  }

  async openScope(settings: Effective, access: Access, state?: RecordedState, protect = false): Promise<RunScope> {
    const stackName = this.stack.name;
    const unknown = Object.values(access).includes(UNKNOWN);
    const [connection, owner] = await Promise.all([
      unknown ? { stack: this.clusters.unknownCluster() } : this.clusters.connect(access, state?.cluster),
      state?.marks.owner ?? this.stack.newOwner(this.preview),
    ]);
    return {
      ...connection,
      preview: this.preview,
      settings,
      rules: new RuleSet(settings),
      marks: { stack: stackId(stackName), stackName, owner },
      formerStack: state?.marks.stack,
      protect,
    };
  }
}
