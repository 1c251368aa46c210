// Pulumi's refresh and delete bring only a resource's state. They still go by today's rules and credentials.
import { ClusterError } from "../../core/kube";
import { known, UserError } from "../../core/model";
import type { Access, InventoryResource, Known, RecordedState, Settings } from "../../core/model";
import type { OnlineScope } from "../../core/plan";
import { combine } from "../../core/rules";
import type { Run, RunScope } from "../run/run";
import type { TodaysConfig } from "./stack";

export type StoredScope = RunScope & OnlineScope;

/** Without the resource's own rules, which outrank the stack's, the stack's cannot take back a recorded `retain`. */
function withoutRetainFalse(settings: Settings): Settings {
  return { ...settings, rules: settings.rules?.map((rule) => ({ ...rule, retain: rule.retain || undefined })) };
}

function todaysConfig({ program, stack }: Run): Promise<Known<TodaysConfig>> {
  return program.stackSettings ? Promise.resolve(known({ settings: program.stackSettings })) : stack.config();
}

async function todaysSettings(
  run: Run,
  state: RecordedState,
  config: Known<TodaysConfig>,
  resource?: InventoryResource,
) {
  const recorded = { wait: state.wait, timeout: state.timeout };
  const own = resource && (await run.stack.ownSettings(resource));
  const ownSettings = own?.known ? own.value : (resource?.ownSettings ?? {});
  if (!config.known) {
    run.warnOnce(`warning: This run goes by the rules and credentials of the last up, since ${config.because}.`);
    return { settings: combine(recorded, ownSettings), rulesUnknown: config };
  }
  const { settings, rulesUnknown } = config.value;
  if (own?.known) return { settings: combine(recorded, settings, ownSettings), rulesUnknown };
  return { settings: combine(withoutRetainFalse(settings), recorded, ownSettings), rulesUnknown: own ?? rulesUnknown };
}

/** `kubesteady preview` has a state whose secrets are still encrypted. */
async function lastAccess(run: Run, { access, marks }: RecordedState): Promise<Access> {
  const last = access ?? (await run.stack.decryptedState(marks.owner))?.access;
  if (!last)
    throw new ClusterError("The credentials of the last up could not be decrypted. Set PULUMI_CONFIG_PASSPHRASE.");
  return last;
}

async function todaysAccess(
  run: Run,
  state: RecordedState,
  config: Known<TodaysConfig>,
  resource?: InventoryResource,
): Promise<Access> {
  const kubeconfig = state.access?.kubeconfig;
  const ofProgram = kubeconfig && run.host.newerAccess({ owner: state.marks.owner, kubeconfig });
  if (ofProgram) return ofProgram;
  if (!resource || !config.known || config.value.accessUnknown) return lastAccess(run, state);
  const { settings } = config.value;
  return {
    kubeconfig: (resource.ownKubeconfig ? await lastAccess(run, state) : settings).kubeconfig,
    context: resource.encryptedSettings?.includes("context")
      ? (await lastAccess(run, state)).context
      : (resource.ownSettings.context ?? settings.context),
  };
}

/**
 * Runs `read` with today's credentials. If they fail or lead elsewhere, those of the last up get a try, since the
 * settings may have moved on to another cluster. `read` must not write.
 */
export async function readStored<T>(
  run: Run,
  state: RecordedState,
  read: (scope: StoredScope) => Promise<T>,
): Promise<T> {
  run.stack.identify({ name: state.marks.stackName, storedBy: state.marks.owner });
  const [config, resource] = await Promise.all([todaysConfig(run), run.stack.resource(state.marks.owner)]);
  const { settings, rulesUnknown } = await todaysSettings(run, state, config, resource);
  const access = await todaysAccess(run, state, config, resource);
  const attempt = async (via: Access) => {
    const scope = (await run.openScope(settings, via, state)) as StoredScope;
    const customTimeouts = { delete: resource?.customTimeouts?.delete };
    // Its objects have the labels of its last up, also if the stack has been renamed since.
    return read({ ...scope, marks: state.marks, rulesUnknown, customTimeouts });
  };
  try {
    return await attempt(access);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const last = await lastAccess(run, state).catch(() => access);
    if (last.kubeconfig === access.kubeconfig && last.context === access.context) throw error;
    return attempt(last).catch(() => Promise.reject(error));
  }
}
