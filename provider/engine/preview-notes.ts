// `pulumi up` runs its preview and its update in separate provider processes. What the update must know of its
// preview passes through a temporary file that is named after the `pulumi` process.
import * as os from "node:os";
import * as path from "node:path";
import type { EngineProcess } from "./engine-process";
import { NO_NOTES } from "./host";
import type { Notes } from "./host";
import { NoteFile } from "./note-file";

/** Holds nothing unless the command has both phases. A note must hold no value of any object. */
export function previewNotes<Note>(topic: string, { command, pid }: EngineProcess, folder = os.tmpdir()): Notes<Note> {
  if (!command.known || !command.value.previewsFirst || !pid) return NO_NOTES;
  const file = new NoteFile<Note>(path.join(folder, `kubesteady-${topic}-${pid}`));
  let taken: Note[] | undefined;
  return { add: (notes) => file.append(notes), all: () => (taken ??= file.take()) };
}
