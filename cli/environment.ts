// The variables that a stack's Pulumi ESC environments give to `pulumi up`, such as KUBECONFIG and cloud credentials.
import * as fs from "node:fs";
import * as path from "node:path";
import { dig, field, isObject, UserError } from "../core/model";
import type { Json } from "../core/model";
import { privateFolder } from "../core/sources";
import type { Stack } from "./stack";

const SECTIONS = ["environmentVariables", "files"] as const;

/** `environment` in a stack's file is a list of imports, or a definition that has one. */
function importsOf(environment: Json): string[] {
  const imports = Array.isArray(environment) ? environment : field(environment, "imports");
  return (Array.isArray(imports) ? imports : []).flatMap((entry) =>
    // An import with `merge: false` only lends its values to interpolations.
    isObject(entry) ? Object.keys(entry).filter((name) => dig(entry, name, "merge") !== false) : `${entry}`,
  );
}

async function open(stack: Stack, name: string, organization: string | undefined): Promise<Json> {
  const qualified = organization ? `${organization}/${name}` : name;
  const { code, stdout, stderr } = await stack.pulumi(["env", "open", qualified, "--format=json"]);
  if (code === 0) return JSON.parse(stdout) as Json;
  throw new UserError(
    `The stack's environment ${name} cannot be opened: ${stderr.trim().replace(/^error: /, "")}\n` +
      `Check that \`pulumi env open ${qualified}\` works with this login.`,
  );
}

/** Only Pulumi Cloud can evaluate the stack file's own interpolations and functions, and no command has it do that. */
function literalsIn(section: Json | undefined): Record<string, unknown> {
  const entries = Object.entries(isObject(section) ? section : {});
  const literals = entries.filter(([, value]) => !isObject(value) && !`${value}`.includes("${"));
  const isKubeconfig = ([name]: [string, unknown]) => name === "KUBECONFIG";
  if (entries.some(isKubeconfig) && !literals.some(isKubeconfig)) {
    throw new UserError(
      "The stack's file computes KUBECONFIG in `environment.values`, which kubesteady cannot evaluate. " +
        "Move it into an ESC environment, and import that.",
    );
  }
  return Object.fromEntries(literals);
}

function writeTemporaryFile(content: string): string {
  const file = path.join(privateFolder().path, "file");
  fs.writeFileSync(file, content, { mode: 0o600 });
  return file;
}

/** Sets the variables in this process, as Pulumi does in its own. A later import overrides an earlier one. */
export async function applyEnvironment(stack: Stack): Promise<void> {
  const environment = field(await stack.settingsFile(), "environment");
  if (!environment) return;
  const organization = await stack.organization();
  const imported = await Promise.all(importsOf(environment).map((name) => open(stack, name, organization)));
  for (const section of SECTIONS) {
    const inline = literalsIn(dig(environment, "values", section));
    const merged = Object.assign({}, ...imported.map((values) => field(values, section)), inline) as object;
    for (const [name, value] of Object.entries(merged)) {
      process.env[name] = section === "files" ? writeTemporaryFile(`${value}`) : `${value}`;
    }
  }
}
