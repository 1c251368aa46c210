// A Python or Go project has no reason of its own to hold npm packages, so say plainly which one is missing.
import { createRequire } from "node:module";
import * as path from "node:path";
import { UserError } from "../core/model";

const own = createRequire(__filename);

export const { version } = own("../../package.json") as { version: string };

/** The newest that runs on every Node that kubesteady runs on. Later ones need Node 22. */
const PULUMI_TO_INSTALL = "@pulumi/pulumi@3.248";

function versionOf(name: string, load: NodeJS.Require): string {
  try {
    return (load(`${name}/package.json`) as { version: string }).version;
  } catch {
    throw new UserError(
      `The npm package ${name} is not installed for ${process.cwd()}. Run there: npm install ${name === "@pulumi/pulumi" ? PULUMI_TO_INSTALL : name}`,
    );
  }
}

/** Before it, a plugin silently loses a resource's aliases, and before 3.170 its `retainOnDelete` too. */
const OLDEST_PULUMI = "3.217.0";

/** It is a peer dependency, which Yarn and `--legacy-peer-deps` leave out. */
export function assertPulumiInstalled(): void {
  const installed = versionOf("@pulumi/pulumi", own);
  if (installed.localeCompare(OLDEST_PULUMI, "en", { numeric: true }) >= 0) return;
  throw new UserError(
    `kubesteady's plugin needs @pulumi/pulumi ${OLDEST_PULUMI} or later, and ${installed} is installed. Run: npm install ${PULUMI_TO_INSTALL}`,
  );
}

/** Wherever the plugin was found, Pulumi loads the provider from the program's folder. */
export function assertProviderInstalled(): void {
  const project = createRequire(path.join(process.cwd(), "index.js"));
  const installed = versionOf("kubesteady", project);
  versionOf("@pulumi/pulumi", project);
  if (installed === version) return;
  throw new UserError(
    `The plugin is kubesteady ${version}, and the project has ${installed}. Run: pulumi package add ./node_modules/kubesteady/plugin`,
  );
}
