// `pulumi up` runs its preview and its update in separate provider processes. What the update must know of its
// preview passes through a temporary file that is named after the `pulumi` process.
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import type { Command } from "./command-line";

/** Holds nothing unless the command has both phases. A note must hold no value of any object. */
export class PreviewNotes<Note> {
  private readonly file?: string;
  private output?: number;
  private taken?: Note[];

  constructor(topic: string, command: Command | undefined, folder = os.tmpdir()) {
    if (command?.previewsFirst && command.pid) this.file = path.join(folder, `kubesteady-${topic}-${command.pid}`);
  }

  /** In the preview. */
  add(notes: readonly Note[]): void {
    if (!this.file) return;
    if (this.output === undefined) {
      // An up that was declined leaves its file behind.
      fs.rmSync(this.file, { force: true });
      this.output = fs.openSync(this.file, "wx", 0o600);
    }
    fs.writeFileSync(this.output, notes.map((note) => `${JSON.stringify(note)}\n`).join(""));
  }

  /** In the update. */
  all(): Note[] {
    return (this.taken ??= this.take());
  }

  private take(): Note[] {
    if (!this.file || fs.statSync(this.file, { throwIfNoEntry: false })?.uid !== process.getuid?.()) return [];
    const lines = fs.readFileSync(this.file, "utf8").split("\n").filter(Boolean);
    fs.rmSync(this.file);
    return lines.map((line) => JSON.parse(line) as Note);
  }
}
