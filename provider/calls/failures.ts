// How a failed call is put to Pulumi.
import { describeError, UserError } from "../../core/model";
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

/** Pulumi's host prints `${error}: ${error.stack}` before it passes the message on. */
export function withoutStack(error: unknown): Error {
  return Object.assign(new Error(describeError(error)), { toString: () => "kubesteady", stack: "stopped at an error" });
}

/** A state with no records still gives the resource an owner label and inputs, by which its objects are found. */
function withoutRecords(outputs: Outputs): Outputs {
  return encodeState({ ...decodeState(outputs), records: [], live: undefined, releases: undefined });
}

/**
 * The error with which Pulumi saves a step's state although it failed. If the state takes more than `room` characters,
 * an update keeps its old one. The next up then knows what was written by its labels.
 */
export function withState(failure: PartialFailure, step: { isUpdate: boolean; stub?: string }, room: number): Error {
  const fits = ({ __state, __secrets }: Outputs) => __state.length + __secrets.length <= room;
  const outputs = fits(failure.outputs) || step.isUpdate ? failure.outputs : withoutRecords(failure.outputs);
  if (!fits(outputs)) return withoutStack(failure);
  return Object.assign(failure, { properties: { ...outputs, __provider: step.stub }, reasons: [failure.message] });
}
