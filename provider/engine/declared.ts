// Under `--target`, Pulumi tells a provider nothing of the resources that it leaves out, and one of them may declare an
// object that is about to be deleted. So the program writes down what it declares. A program that cannot write it fails,
// so where there is no file, nothing was declared.
import * as os from "node:os";
import { known, unknown } from "../../core/model";
import type { Known } from "../../core/model";
import { isWhole } from "./command-line";
import type { Command } from "./command-line";
import { findEngineProcess } from "./engine-process";
import type { DeclaredByResource } from "./host";
import type { NoteFile } from "./note-file";
import { isPlugin, openRunFile, runFilesAt, stemFor } from "./run-files";

const TOPIC = "declared";

/** For the program. Undefined in a whole run, where Pulumi asks about every resource. */
export function openDeclared(engineAddress: string): NoteFile<DeclaredByResource> | undefined {
  // An inline program is the engine's parent. On Windows, writing is much quicker than looking.
  const startedByEngine = isPlugin(engineAddress) || process.env.PULUMI_NODEJS_ENGINE === engineAddress;
  if (startedByEngine && process.platform !== "win32" && isWhole(findEngineProcess().command)) return undefined;
  return openRunFile(engineAddress, TOPIC);
}

/** Of several notes about one resource, the last counts. */
export function readDeclaredAt(stem: string): DeclaredByResource[] {
  const notes = runFilesAt<DeclaredByResource>(stem, TOPIC).flatMap((file) => file.read() ?? []);
  return [...new Map(notes.map((note) => [note.urn, note])).values()];
}

/** For the provider. */
export function readDeclared(engineAddress: string, command: Known<Command>): Known<DeclaredByResource[]> {
  if (isWhole(command)) return known([]);
  const unreadable = unknown(`what the program declares could not be read from ${os.tmpdir()}`);
  try {
    const declared = readDeclaredAt(stemFor(engineAddress));
    // An inline program may have another temporary folder than the engine.
    return declared.length === 0 && command.known && command.value.inline ? unreadable : known(declared);
  } catch {
    return unreadable;
  }
}
