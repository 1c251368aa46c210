// How a failed call is put to Pulumi.
import { describeError, UserError } from "../../core/model";
import { takeLogs } from "../../core/secrets";
import type { Run } from "../run/run";
import { toStore } from "../run/to-store";
import { decodeState, encodeState } from "../stored/outputs";
import type { Outputs } from "../stored/outputs";

/** An up that failed after it wrote something. */
export class PartialFailure extends UserError {
  constructor(
    message: string,
    readonly id: string,
    readonly outputs: Outputs,
  ) {
    super(message);
  }
}

/** Every error leaves the provider through this. */
export const messageOf = ({ secrets }: Run, error: unknown) => secrets.mask(describeError(error));

/** Pulumi's host prints `${error}: ${error.stack}` before it passes the message on. */
export function withoutStack(run: Run, error: unknown): Error {
  return Object.assign(new Error(messageOf(run, error)), {
    toString: () => "kubesteady",
    stack: "stopped at an error",
  });
}

/** A state with no records still gives the resource an owner label and inputs, by which its objects are found. */
function withoutRecords(outputs: Outputs): Outputs {
  return encodeState({
    ...decodeState(outputs),
    records: [],
    live: undefined,
    releases: undefined,
    formerSecrets: undefined,
  });
}

/** Pulumi prints a failed step's reason, and keeps it unencrypted. What may not be kept is printed apart from it. */
function reasonToStore({ secrets, host }: Run, message: string): string {
  if (secrets.isIncomplete) {
    host.say(message);
    return "The update failed. Its reason is printed with this run's messages, and is not stored since the stack's secrets could not be read to mask it.";
  }
  const { rest, logs } = takeLogs(message);
  if (!logs || !secrets.isInCluster) return message;
  host.say(logs);
  return `${rest}\nThe log is printed with this run's messages. It is not stored, since it may hold a secret.`;
}

/**
 * The error with which Pulumi saves a step's state although it failed. If the state takes more than `room` characters,
 * an update keeps its old one. The next up then knows what was written by its labels.
 */
export function withState(run: Run, failure: PartialFailure, step: { olds?: Outputs; stub?: string }): Error {
  const whole = toStore(run, failure.outputs, step.olds);
  const room = run.host.roomForFailedState;
  const fits = ({ __state, __secrets }: Outputs) => __state.length + __secrets.length <= room;
  const outputs = fits(whole) || step.olds ? whole : withoutRecords(whole);
  const error = withoutStack(run, failure);
  if (!fits(outputs)) return error;
  const properties = { ...outputs, __provider: step.stub };
  return Object.assign(error, { id: failure.id, properties, reasons: [reasonToStore(run, error.message)] });
}
