// The stub in every stack's state loads this module as `kubesteady/provider`, so its name and export must stay.
import { exitWithPulumi } from "./engine";
import { pulumiHost } from "./host";
import { createProvider } from "./provider";

exitWithPulumi();

export const provider = createProvider(pulumiHost());
