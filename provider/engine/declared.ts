// Under `--target`, Pulumi tells a provider nothing of the resources that it leaves out, and one of them may declare an
// object that is about to be deleted. So the program writes down what it declares, in a file named after the engine's
// port. A program that cannot write it fails, so where there is no file, nothing was declared.
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { known, unknown } from "../../core/model";
import type { Known } from "../../core/model";
import { isWhole } from "./command-line";
import type { Command } from "./command-line";
import { findEngineProcess } from "./engine-process";
import { PLAN_FILE_VARIABLE } from "./host";
import type { DeclaredByResource } from "./host";
import { NoteFile } from "./note-file";

const PREFIX = "kubesteady-declared-";
const KEPT_FOR = 24 * 3600 * 1000;
/** A Node program, and the plugin that serves other languages, may both take part in one run. */
const WRITERS = ["program", "plugin"] as const;

/** `kubesteady preview` reads them beside its plan file. */
function stemFor(engineAddress: string): string {
  const port = engineAddress.slice(engineAddress.lastIndexOf(":") + 1);
  return process.env[PLAN_FILE_VARIABLE] ?? path.join(os.tmpdir(), PREFIX + port);
}

/** The program ends before the provider reads, and the provider is killed, so neither can clean up after itself. */
function removeOldFiles(): void {
  for (const name of fs.readdirSync(os.tmpdir()).filter((entry) => entry.startsWith(PREFIX))) {
    const file = path.join(os.tmpdir(), name);
    const written = fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    // Another user's cannot be removed, which is no matter.
    if (Date.now() - written > KEPT_FOR) fs.rm(file, () => undefined);
  }
}

/** For the program. Undefined in a whole run, where Pulumi asks about every resource. */
export function openDeclared(engineAddress: string): NoteFile<DeclaredByResource> | undefined {
  const isPlugin = process.argv.includes(engineAddress);
  // An inline program is the engine's parent. On Windows, writing is much quicker than looking.
  const startedByEngine = isPlugin || process.env.PULUMI_NODEJS_ENGINE === engineAddress;
  if (startedByEngine && process.platform !== "win32" && isWhole(findEngineProcess().command)) return undefined;
  removeOldFiles();
  return new NoteFile(`${stemFor(engineAddress)}-${isPlugin ? "plugin" : "program"}`);
}

/** Of several notes about one resource, the last counts. */
export function readDeclaredAt(stem: string): DeclaredByResource[] {
  const notes = WRITERS.flatMap((writer) => new NoteFile<DeclaredByResource>(`${stem}-${writer}`).read() ?? []);
  return [...new Map(notes.map((note) => [note.urn, note])).values()];
}

/** For the provider. */
export function readDeclared(engineAddress: string, command: Known<Command>): Known<DeclaredByResource[]> {
  if (isWhole(command)) return known([]);
  try {
    return known(readDeclaredAt(stemFor(engineAddress)));
  } catch {
    return unknown(`what the program declares could not be read from ${os.tmpdir()}`);
  }
}
