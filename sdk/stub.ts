/**
 * What Pulumi stores as the provider's code, and runs for refresh and destroy. It holds no path and no logic, so every
 * run uses the installed package. Stacks keep this very text: never change it. It is written out because serializing a
 * closure would load the TypeScript compiler, which takes a second.
 */
export const PROVIDER_STUB =
  'exports.handler = () => require("module").createRequire(require("path").join(process.cwd(), "index.js"))("kubesteady/provider").provider;';
