import { withSecretsNoted } from "../../core/secrets";
import { decodeState, encodeState } from "../stored/outputs";
import type { Outputs } from "../stored/outputs";
import type { Run } from "./run";

/** Every state that a write has made leaves the provider through this. `olds` is the one that it replaces. */
export function toStore({ secrets }: Run, outputs: Outputs, olds: Outputs | undefined): Outputs {
  const state = decodeState(outputs);
  const noted = withSecretsNoted(secrets, state, olds && decodeState(olds));
  return noted === state ? outputs : encodeState(noted);
}
