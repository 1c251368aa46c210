import * as fs from "node:fs";
import * as path from "node:path";
import { installPackage, tool } from "./tools";

const quote = (word: string) => `'${word.replaceAll("'", "'\\''")}'`;

function writeScript(file: string, command: string): void {
  fs.writeFileSync(file, `#!/bin/sh\nexec ${command} "$@"\n`, { mode: 0o755 });
}

/**
 * Pulumi 3.125 greets a plugin with a malformed request. From nghttp2 1.67 on, Node answers by closing the connection,
 * and Pulumi tries again for 10 seconds, three times in every run.
 */
function nodeForPlugins(): string {
  const affected = `${process.versions.nghttp2}`.localeCompare("1.67", "en", { numeric: true }) >= 0;
  return affected ? path.join(installPackage("nodejs=24.8"), "bin", "node") : process.execPath;
}

/** Puts a working `pulumi` into `bin`, with launchers for Node programs if the CLI has none of its own. */
export function installPulumi(bin: string): void {
  const real = fs.realpathSync(tool("pulumi"));
  const target = path.join(bin, "pulumi");
  if (fs.existsSync(path.join(path.dirname(real), "pulumi-language-nodejs"))) {
    writeScript(target, quote(real));
    return;
  }
  // A copy, since Pulumi looks for plugins beside its real path and warns about those it finds on PATH.
  fs.copyFileSync(real, target, fs.constants.COPYFILE_FICLONE);
  const node = quote(nodeForPlugins());
  writeScript(path.join(bin, "pulumi-language-nodejs"), `${node} ${quote(path.join(__dirname, "language-host.js"))}`);
  for (const [launcher, module] of [
    ["pulumi-resource-pulumi-nodejs", "dynamic-provider"],
    ["pulumi-analyzer-policy", "run-policy-pack"],
  ] as const) {
    const start = `require(require.resolve("@pulumi/pulumi/cmd/${module}", { paths: [process.cwd()] }))`;
    // With -e there is no script name, and the module skips that argument.
    writeScript(path.join(bin, launcher), `${node} -e ${quote(start)} -- ${module}`);
  }
}
