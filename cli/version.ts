import { createRequire } from "node:module";

/** The package's version. */
export const VERSION = (createRequire(__filename)("kubesteady/package.json") as { version: string }).version;
