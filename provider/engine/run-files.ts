// The temporary files through which a program tells the provider something. They are named after the engine's port.
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { PLAN_FILE_VARIABLE } from "./host";
import { NoteFile } from "./note-file";

const PREFIX = "kubesteady-run-";
const KEPT_FOR = 24 * 3600 * 1000;
/** A Node program, and the plugin that serves other languages, may both take part in one run. */
const WRITERS = ["program", "plugin"] as const;

/** Pulumi gives a plugin the engine's address as an argument. */
export const isPlugin = (engineAddress: string) => process.argv.includes(engineAddress);

/** What the names of a run's files start with. `kubesteady preview` reads them beside its plan file. */
export function stemFor(engineAddress: string): string {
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

/** For the program. */
export function openRunFile<Note>(engineAddress: string, topic: string): NoteFile<Note> {
  removeOldFiles();
  return new NoteFile(`${stemFor(engineAddress)}-${topic}-${isPlugin(engineAddress) ? "plugin" : "program"}`);
}

export function runFilesAt<Note>(stem: string, topic: string): NoteFile<Note>[] {
  return WRITERS.map((writer) => new NoteFile(`${stem}-${topic}-${writer}`));
}

/** This one goes the other way. It exists while the provider wants a last call, so most previews leave none behind. */
const lastCallFile = (engineAddress: string) => new NoteFile<true>(`${stemFor(engineAddress)}-last-call`);

/** For the provider. */
export function lastCallRequester(engineAddress: string): (wanted: boolean) => void {
  const file = lastCallFile(engineAddress);
  return (wanted) => void (wanted ? file.append([true]) : file.take());
}

/** For the program. */
export const isLastCallWanted = (engineAddress: string) => lastCallFile(engineAddress).take().length > 0;
