// The stub in every stack's state loads this module as `kubesteady/provider`, so its name and export must stay.
import { withinLimit } from "./engine/error-size";
import { exitWithPulumi, pulumiOfProgram } from "./engine/lifetime";
import { EngineLog } from "./engine/log";
import { pulumiHost } from "./engine/pulumi-host";
import { speedUpLongStrings } from "./engine/long-strings";
import { createProvider } from "./provider";

exitWithPulumi();
speedUpLongStrings(pulumiOfProgram());

const log = new EngineLog();
const calls = Object.entries(createProvider(pulumiHost(log))) as [string, (...args: unknown[]) => Promise<unknown>][];

function rethrow(error: Error): never {
  throw withinLimit(error, (text) => log.write(text));
}

// Pulumi may end the provider as soon as a call is answered, so each waits until its messages have arrived.
export const provider = Object.fromEntries(
  calls.map(([name, call]) => [
    name,
    (...args: unknown[]) =>
      call(...args)
        .catch(rethrow)
        .finally(() => log.flush()),
  ]),
);
