// Drives the provider in-process, with the calls and in the order that Pulumi's engine uses. What depends on the
// engine itself is tested through the real CLI, in test/pulumi.
import { known, unknown } from "../../core/model/known";
import { keyOf } from "../../core/model/object";
import { isNoteworthy } from "../../core/model/plan";
import { parseSettings } from "../../core/rules/parse-settings";
import { findDrift } from "../../provider/inspect/drift";
import { NO_NOTES } from "../../provider/engine/host";
import { joinEntries } from "../../provider/plans/entries";
import { createProvider } from "../../provider/provider";
import { Run } from "../../provider/run/run";
import { resourceType } from "../../provider/stored/deployment";
import { encodeProgram } from "../../provider/stored/inputs";
import { decodeState } from "../../provider/stored/outputs";
import { unpack } from "../../provider/stored/packed";
import { build } from "../../sdk/build";
import { declaredBy } from "../../sdk/declared";
import { manySources, oneManifest } from "../../sdk/sources/gather";
import { Space, unique } from "./cluster";
import { QUICK } from "./quick";
import { parseOutput } from "./stored";

const urnOf = (name) => `urn:pulumi:s::p::t::${name}`;

/** As `kubesteady preview` joins what the provider has reported. */
const joined = (entries) => JSON.parse(JSON.stringify(joinEntries([...entries.values()]).plans));

const isEncrypted = (key) => key === "__secrets" || key === "manifests";

const isPatch = ({ objects }) => objects?.__program && JSON.parse(objects.__program).patch;

/** As `pulumi stack export` prints a resource. */
function exported([name, { id, inputs, outputs, protect, failed }], decrypted) {
  const seal = (props) =>
    props &&
    JSON.parse(JSON.stringify(props, (key, value) => (isEncrypted(key) && !decrypted ? { ciphertext: "" } : value)));
  return {
    urn: urnOf(name),
    id,
    initErrors: failed && ["failed"],
    type: resourceType(isPatch(inputs) ? "Patch" : "Manifests"),
    protect,
    inputs: seal(inputs),
    outputs: seal(outputs),
  };
}

export interface UpOptions {
  /** As `--target` with `--target-dependents`: the names of the only resources to act on. */
  target?: string[];
  continueOnError?: boolean;
  /** No resource depends on another, so Pulumi plans the next while it writes the last. Otherwise each depends on the last. */
  sideBySide?: boolean;
  /** Pulumi is killed when this resource has been written, before it is recorded. */
  killAt?: string;
  /** The preview plans removed resources too, as that of a Node program does. */
  withRemoved?: boolean;
}

export class TestStack {
  readonly name = `organization/test/${unique()}`;
  /** Resource names to their args. */
  program = {};
  state = new Map();
  said = [];
  /** Every plan that any command has shown, as it was shown. */
  reported = [];
  /** Whether `pulumi stack export` would work. */
  exportable = true;
  configReadable = true;
  /** Whether it would with `--show-secrets`. */
  decryptable = true;
  /** How often a `pulumi` was asked to show secrets. */
  decryptions = 0;
  /** The keys of `config` that are set with `--secret`. */
  secretConfig = [];
  commandSeen = true;
  roomForFailedState = Infinity;
  backend = `file:///${unique()}`;
  /** Other stacks of its project, on its backend. */
  relatives = [];
  /** When Pulumi made the stack's root resource. */
  created = unique();
  /** The steps that were under way when Pulumi was killed. */
  pending = [];
  /** Aborting it is a Ctrl-C. */
  cancellation = new AbortController();
  /** Every plan of the last command, those with nothing to show too. */
  plans = [];
  /** Whether Pulumi would have shown any step. */
  changed = false;

  /** What the preview of a `confirmedUp` leaves for its update, by topic. */
  private notes;
  private wantsLastCall = false;

  constructor(public config) {}

  /** Declares one set with these objects. */
  declare(...objects) {
    this.program = { app: { objects } };
    return this;
  }

  preview = (options: UpOptions = {}) => this.execute(true, options);
  up = (options: UpOptions = {}) => this.execute(false, options);

  /** `pulumi up` with its prompt, at which `meanwhile` happens. The update is held to what the preview showed. */
  async confirmedUp(meanwhile = async () => undefined, options: UpOptions = {}) {
    this.notes = {};
    try {
      const planned = await this.preview({ ...options, withRemoved: true });
      await meanwhile();
      await this.up(options);
      return planned;
    } finally {
      this.notes = undefined;
    }
  }

  private notesOn(topic) {
    if (!this.notes) return NO_NOTES;
    const notes = (this.notes[topic] ??= []);
    return { add: (more) => notes.push(...JSON.parse(JSON.stringify(more))), all: () => notes };
  }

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

  /** Whether Pulumi would have shown a change. */
  async refresh() {
    const provider = createProvider(this.host(new Map(), "refresh"));
    let changed = false;
    for (const [name, resource] of this.state) {
      const { id, props } = await provider.read(resource.id, resource.outputs);
      if (id) resource.outputs = props;
      else this.state.delete(name);
      changed ||= !id || (await provider.diff(id, props, resource.inputs)).changes;
    }
    return changed;
  }

  async destroy({ target, sideBySide }: UpOptions = {}) {
    const plans = new Map();
    const provider = createProvider(this.host(plans, "destroy", target !== undefined));
    const going = [...this.state].reverse().filter(([name]) => target?.includes(name.replace(/ pruner$/, "")) ?? true);
    const remove = async ([name, { id, outputs }]) => {
      await provider.delete(id, outputs);
      this.state.delete(name);
    };
    try {
      if (sideBySide) await Promise.all(going.map(remove));
      else for (const resource of going) await remove(resource);
    } finally {
      this.plans = joined(plans);
    }
    return this.plans;
  }

  async drift() {
    const run = new Run(this.host(new Map(), "preview"));
    run.progress.noteProgram(true);
    const states = [...this.state.values()]
      .filter(({ outputs }) => outputs.__state)
      .map(({ outputs }) => decodeState(outputs));
    return (await findDrift(run, states)).filter(isNoteworthy);
  }

  /** What a provider would find out about its surroundings. */
  host(entries = new Map(), name = "up", partial = false, programs = new Map()) {
    const [resources, pending] = [[...this.state], this.pending];
    return {
      command: this.commandSeen ? known({ name, partial }) : unknown("Pulumi's command line cannot be seen"),
      notes: (topic) => this.notesOn(topic),
      declared: () =>
        known(partial || !this.commandSeen ? [...programs.values()].filter(({ patch }) => !patch).map(declaredBy) : []),
      wantLastCall: (wanted) => void (this.wantsLastCall = wanted),
      newerAccess: () => undefined,
      roomForFailedState: this.roomForFailedState,
      signal: this.cancellation.signal,
      report: (entry) => {
        this.reported.push(...entry.plans);
        entries.set(entries.size, JSON.parse(JSON.stringify(entry)));
      },
      say: (line) => this.said.push(line),
      exportStack: async (_name, decrypted) => {
        this.decryptions += Number(decrypted);
        if (!this.exportable || (decrypted && !this.decryptable)) return unknown("`pulumi stack export` failed");
        const pending_operations = pending.map(({ type, step }) => ({ type, resource: exported(step, decrypted) }));
        const root = { urn: urnOf("root"), type: "pulumi:pulumi:Stack", created: this.created };
        const all = [root, ...resources.map((entry) => exported(entry, decrypted))];
        return known({ deployment: { resources: all, pending_operations } });
      },
      exportRelatives: async () =>
        known(await Promise.all(this.relatives.map(async (other) => (await other.host().exportStack()).value))),
      stackConfig: async (_name, decrypted) => {
        this.decryptions += Number(decrypted);
        if (!this.configReadable || (decrypted && !this.decryptable)) return unknown("`pulumi config` failed");
        const entries = Object.entries(this.config).filter(([, value]) => value !== undefined);
        const shown = ([key, value]) => {
          const secret = this.secretConfig.includes(key);
          return [`kubesteady:${key}`, { secret, value: secret && !decrypted ? undefined : value }];
        };
        return known(Object.fromEntries(entries.map(shown)));
      },
      backendUrl: async () => (this.backend ? known(this.backend) : unknown("`pulumi whoami` failed")),
    };
  }

  private async build(name, { protect = false, ...args }, preview) {
    const { patch, ...settings } = args;
    const definition = patch
      ? { ...oneManifest({ ...settings, manifest: patch }), patch: true }
      : args.manifest
        ? oneManifest(args)
        : manySources(name, args, (line) => this.said.push(line));
    const stackSettings = parseSettings({ ...QUICK, ...this.config }, "kubesteady:");
    const stack = {
      shared: (cluster) => cluster,
      prerequisites: async () => ({ crds: [], areMissing: false }),
      previousState: async () => this.state.get(name) && decodeState(this.state.get(name).outputs),
    };
    const place = { urn: urnOf(name), stackName: this.name, stack };
    return (await build(definition, { ...place, protect, preview, stackSettings, rules: [] })).program;
  }

  /** All that Pulumi would store unencrypted, unpacked. */
  plainState() {
    return JSON.stringify([...this.state.values()], (key, value) => {
      if (key === "__state") return parseOutput(value);
      if (key === "__program") return JSON.parse(value);
      if (value?.brotli) return unpack(value);
      return isEncrypted(key) ? undefined : value;
    });
  }

  private async execute(preview, { target, continueOnError, sideBySide, killAt, withRemoved }: UpOptions) {
    const plans = new Map();
    const isTargeted = (name) => target?.includes(name.replace(/ pruner$/, "")) ?? true;
    const [seen, toDelete, programs, errors, writing] = [new Set(), [], new Map(), [], []];
    const provider = createProvider(this.host(plans, preview ? "preview" : "up", target !== undefined, programs));
    this.changed = this.wantsLastCall = false;
    // Pulumi keeps only the creates among the pending steps.
    if (!preview) this.pending = this.pending.filter(({ type }) => type === "creating");

    const check = async (olds, news) => {
      const { inputs, failures } = await provider.check(olds, { ...news, __preview: preview, __provider: "stub" });
      if (failures) throw new Error(failures[0].reason);
      return inputs;
    };
    const step = async (name, news, protect) => {
      const old = this.state.get(name);
      const inputs = await check(old?.inputs ?? {}, news);
      const { changes = true, replaces = [] } = old ? await provider.diff(old.id, old.outputs, inputs) : {};
      if (!changes && !old.failed) {
        if (!preview) this.state.set(name, { ...old, inputs, protect });
        return;
      }
      this.changed = true;
      if (replaces.length > 0) await check({}, news);
      if (preview) return;
      const written = write(name, old, inputs, protect, replaces);
      if (sideBySide) writing.push(written.catch((error) => errors.push(error)));
      else await written;
    };
    const write = async (name, old, inputs, protect, replaces) => {
      const updating = old && replaces.length === 0;
      try {
        const { id, outs } = await (updating ? provider.update(old.id, old.outputs, inputs) : provider.create(inputs));
        if (name === killAt) {
          this.pending = [...this.pending, { type: updating ? "updating" : "creating", step: [name, { inputs }] }];
          throw new Error("Pulumi was killed");
        }
        this.state.set(name, { id, inputs, protect, outputs: outs });
      } catch (error) {
        if (error.id) this.state.set(name, { id: error.id, inputs, protect, outputs: error.properties, failed: true });
        throw error;
      } finally {
        // Pulumi keeps the old self of a replaced resource in the state until it is deleted.
        if (replaces.length > 0 && this.state.get(name) !== old)
          this.state.set(`${name} ${old.id}`, { ...old, replaces: name });
      }
    };
    const register = async (name, news, protect = false) => {
      seen.add(name);
      if (!isTargeted(name)) return;
      await step(name, news, protect).catch((error) => (continueOnError ? errors.push(error) : Promise.reject(error)));
    };
    const writesEnd = async () => {
      await Promise.all(writing);
      if (errors.length > 0 && !continueOnError) throw errors[0];
    };

    try {
      for (const [name, args] of Object.entries(this.program)) {
        programs.set(name, await this.build(name, args, preview));
        await register(name, encodeProgram(programs.get(name)), args.protect);
      }
      await writesEnd();
      for (const [name, program] of programs) {
        if (program.pruned) await register(`${name} pruner`, { __prunes: program.urn });
      }
      await writesEnd();
      if (withRemoved && this.wantsLastCall) await provider.read("preview", { __lastCall: true });
      toDelete.push(
        ...[...this.state].filter(([name, { replaces }]) => !seen.has(name) && isTargeted(replaces ?? name)),
      );
      this.changed ||= toDelete.length > 0;
      if (toDelete.some(([, { protect, replaces }]) => protect && !replaces))
        throw new Error("Pulumi: it is protected");
      // Pulumi sends the deletes of independent resources together.
      const deletes = (preview ? [] : toDelete).map(async ([name, { id, outputs }]) => {
        await provider.delete(id, outputs);
        this.state.delete(name);
      });
      for (const { reason } of await Promise.allSettled(deletes)) if (reason) errors.push(reason);
      if (errors.length > 0) throw errors[0];
    } catch (error) {
      await Promise.all(writing);
      // The provider hides its stack, and Jest prints only that.
      throw Object.assign(error, { stack: `${error.message}\n${error.stack}` });
    } finally {
      this.plans = joined(plans);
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
