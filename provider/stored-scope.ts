// Pulumi's refresh and delete bring only a resource's state. They still go by today's rules and credentials.
import { equal, known, UserError } from "../core/model";
import type { Access, RecordedState, Settings } from "../core/model";
import type { OnlineScope } from "../core/plan";
import { combine } from "../core/rules";
import type { Run, RunScope } from "./run";
import type { TodaysConfig } from "./stored-stack";

export type StoredScope = RunScope & OnlineScope;

/** Without the resource's own rules, which outrank the stack's, the stack's cannot take back a recorded `retain`. */
function withoutRetainFalse(settings: Settings): Settings {
  return { ...settings, rules: settings.rules?.map((rule) => ({ ...rule, retain: rule.retain || undefined })) };
}

async function todaysSettings(run: Run, state: RecordedState) {
  const ofProgram = run.program.stackSettings;
  const [config, inventory] = await Promise.all([
    ofProgram ? known<TodaysConfig>({ settings: ofProgram }) : run.stack.config(),
    run.stack.inventory(),
  ]);
  const resource = inventory?.resources.find(({ owner }) => owner === state.marks.owner);
  const recorded = { wait: state.wait, timeout: state.timeout };
  if (!config.known) {
    run.warnOnce(`warning: This run goes by the rules and credentials of the last up, since ${config.because}.`);
    return { settings: combine(recorded, resource?.ownSettings ?? {}), access: state.access, rulesUnknown: config };
  }
  const { settings: stackSettings, rulesUnknown, accessUnknown } = config.value;
  if (!resource)
    return { settings: combine(withoutRetainFalse(stackSettings), recorded), access: state.access, rulesUnknown };
  const settings = combine(recorded, stackSettings, resource.ownSettings);
  const kubeconfig = resource.ownKubeconfig ? state.access.kubeconfig : stackSettings.kubeconfig;
  return { settings, access: accessUnknown ? state.access : { kubeconfig, context: settings.context }, rulesUnknown };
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
  const { settings, access, rulesUnknown } = await todaysSettings(run, state);
  const attempt = async (via: Access) => {
    const scope = (await run.openScope(settings, via, state)) as StoredScope;
    // Its objects have the labels of its last up, also if the stack has been renamed since.
    return read({ ...scope, marks: state.marks, rulesUnknown });
  };
  try {
    return await attempt(access);
  } catch (error) {
    if (!(error instanceof UserError) || equal({ ...access }, { ...state.access })) throw error;
    return attempt(state.access).catch(() => Promise.reject(error));
  }
}
