// A temporary folder for files that hold credentials. A process that is killed runs no handler, so another removes it.
import { spawn } from "node:child_process";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";

/** Its standard input closes when the process that started it ends, however that ends. */
const JANITOR = `process.stdin.on("close", () => require("fs").rmSync(process.argv[1], { recursive: true, force: true })).resume()`;

export interface PrivateFolder {
  readonly path: string;
  remove(): void;
}

/** It is there until `remove` is called, or this process ends. */
export function privateFolder(): PrivateFolder {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "kubesteady-"));
  // Detached, so that a signal to this process's group does not reach it.
  const janitor = spawn(process.execPath, ["-e", JANITOR, folder], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
    env: {},
    windowsHide: true,
  });
  janitor.on("error", () => undefined).unref();
  function remove(): void {
    fs.rmSync(folder, { recursive: true, force: true });
    janitor.kill();
    process.off("exit", remove);
  }
  process.on("exit", remove);
  return { path: folder, remove };
}
