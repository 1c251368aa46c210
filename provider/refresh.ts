// Pulumi's read.
import { encodeState, refresh } from "../core";
import type { Outputs, State } from "../core";
import type { Run } from "./run";
import { readStored } from "./stored-scope";

export interface Refreshed {
  /** Absent if the object of a KubeObject is gone. */
  readonly outputs?: Outputs;
  /** What the `diff` that follows will answer. */
  readonly changed: boolean;
}

export async function read(run: Run, stored: State): Promise<Refreshed> {
  const state = await readStored(run, stored, ({ session }) => refresh(session, stored));
  if (state.live && state.records.length === 0) return { changed: true };
  return { outputs: encodeState(state), changed: state.records.length < stored.records.length };
}
