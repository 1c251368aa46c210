// Drives the provider in-process, with the calls and in the order that Pulumi's engine uses. What depends on the
// engine itself is tested through the real CLI, in test/pulumi.
import { planDrift } from "../../core/plan/drift";
import { Run } from "../../core/plan/run";
import { createProvider } from "../../provider/provider";
import { resourceType } from "../../core/model/deployment";
import { keyOf } from "../../core/model/object";
import { isNoteworthy } from "../../core/model/plan";
import { encodeProgram } from "../../core/model/program";
import { decodeState } from "../../core/model/state";
import { combine } from "../../core/rules/combine-settings";
import { parseSettings } from "../../core/rules/parse-settings";
import { build } from "../../sdk/build";
import { manySources, oneManifest } from "../../sdk/sources/gather";
import { Space, unique } from "./cluster";

export class TestStack {
  readonly name = `organization/test/${unique()}`;
  /** Resource names to their args. */
  program = {};
  state = new Map();
  said = [];
  /** Whether `pulumi stack export` would work. */
  exportable = true;
  /** Every plan of the last command, those with nothing to show too. */
  plans = [];
  /** Whether Pulumi would have shown any step. */
  changed = false;

  constructor(public config) {}

  /** Declares one set with these objects. */
  declare(...objects) {
    this.program = { app: { objects } };
    return this;
  }

  preview = () => this.execute(true);
  up = () => this.execute(false);

  /** An up that must do what its preview said, and leave nothing more to do. */
  async converge() {
    const planned = await this.preview();
    const summary = (plans) =>
      plans.filter(({ action }) => action !== "none").map((plan) => [keyOf(plan), plan.action, plan.rollout]);
    expect(summary(await this.up())).toEqual(summary(planned));
    expect(summary(await this.preview())).toEqual([]);
    expect(this.changed).toBe(false);
    return planned;
  }

  async expectEmpty() {
    expect(await this.preview()).toEqual([]);
    expect(this.changed).toBe(false);
  }

  async refresh() {
    const provider = createProvider(this.host(new Map()));
    for (const [name, resource] of this.state) {
      const { id, props } = await provider.read(resource.id, resource.outputs);
      if (id) resource.outputs = props;
      else this.state.delete(name);
    }
  }

  async destroy() {
    const provider = createProvider(this.host(new Map()));
    for (const [name, { id, outputs }] of [...this.state].reverse()) {
      await provider.delete(id, outputs);
      this.state.delete(name);
    }
  }

  async drift() {
    const run = Object.assign(new Run(this.host(new Map())), { preview: true });
    const states = [...this.state.values()]
      .filter(({ outputs }) => outputs.__state)
      .map(({ outputs }) => decodeState(outputs));
    const plans = await Promise.all(states.map((state) => planDrift(run, state, combine(this.config), state.access)));
    return plans.flat().filter(isNoteworthy);
  }

  private host(plans) {
    return {
      report: (entry) => entry.plans.forEach((plan) => plans.set(keyOf(plan), JSON.parse(JSON.stringify(plan)))),
      say: (line) => this.said.push(line),
      resources: async () =>
        this.exportable
          ? [...this.state.values()].map(({ outputs }) => ({ type: resourceType("Manifests"), outputs }))
          : undefined,
    };
  }

  private async execute(preview) {
    const plans = new Map();
    const provider = createProvider(this.host(plans));
    const [seen, doomed, pruners] = [new Set(), [], []];
    this.changed = false;

    const check = async (olds, news) => {
      const { inputs, failures } = await provider.check(olds, { ...news, __preview: preview, __provider: "stub" });
      if (failures) throw new Error(failures[0].reason);
      return inputs;
    };
    const register = async (name, news) => {
      seen.add(name);
      const old = this.state.get(name);
      const inputs = await check(old?.inputs ?? {}, news);
      const { changes = true, replaces = [] } = old ? await provider.diff(old.id, old.outputs, inputs) : {};
      if (!changes && !old.failed) return;
      this.changed = true;
      if (replaces.length > 0) doomed.push([undefined, old]);
      if (replaces.length > 0) await check({}, news);
      if (preview) return;
      try {
        const updating = old && replaces.length === 0;
        const { id, outs } = await (updating ? provider.update(old.id, old.outputs, inputs) : provider.create(inputs));
        this.state.set(name, { id, inputs, outputs: outs });
      } catch (error) {
        if (error.id) this.state.set(name, { id: error.id, inputs, outputs: error.properties, failed: true });
        throw error;
      }
    };

    try {
      for (const [name, { protect = false, ...args }] of Object.entries(this.program)) {
        const definition = args.manifest ? oneManifest(args) : manySources(name, args, (line) => this.said.push(line));
        const stackSettings = parseSettings(this.config, "kubesteady:");
        const surroundings = {
          urn: `urn:pulumi:s::p::t::${name}`,
          stackName: this.name,
          protect,
          preview,
          stackSettings,
          rules: [],
        };
        const { program } = await build(definition, surroundings);
        await register(name, encodeProgram(program));
        if (program.pruned) pruners.push([`${name} pruner`, { __prunes: program.urn }]);
      }
      for (const [name, inputs] of pruners) await register(name, inputs);
      doomed.push(...[...this.state].filter(([name]) => !seen.has(name)));
      this.changed ||= doomed.length > 0;
      for (const [name, { id, outputs }] of preview ? [] : doomed) {
        await provider.delete(id, outputs);
        this.state.delete(name);
      }
    } finally {
      this.plans = [...plans.values()];
    }
    return this.plans.filter(isNoteworthy);
  }
}

/** A stack with a namespace of its own, and these objects deployed. */
export async function deployed(objects, config = {}) {
  const space = await Space.create();
  const stack = new TestStack({ namespace: space.name, wait: false, ...config }).declare(...objects);
  if (objects.length > 0) await stack.up();
  return { space, stack };
}

export const paths = (items) => items.map(({ path }) => path);
export const APP = "spec.template.spec.containers[name=app]";
export const RESTARTED_AT = "kubectl.kubernetes.io/restartedAt";
