// A temporary file with one JSON value on each line, through which one process of a run tells another.
import * as fs from "node:fs";

export class NoteFile<Note> {
  private output?: number;

  constructor(private readonly file: string) {}

  append(notes: readonly Note[]): void {
    if (this.output === undefined) {
      // An earlier run may have left one behind.
      this.remove();
      this.output = fs.openSync(this.file, "wx", 0o600);
    }
    fs.writeFileSync(this.output, notes.map((note) => `${JSON.stringify(note)}\n`).join(""));
  }

  /** Undefined if there is no file, or it is another user's. */
  read(): Note[] | undefined {
    const owner = fs.statSync(this.file, { throwIfNoEntry: false })?.uid;
    if (owner === undefined || owner !== (process.getuid?.() ?? owner)) return undefined;
    // The last line is empty, or still being written.
    const lines = fs.readFileSync(this.file, "utf8").split("\n").slice(0, -1);
    return lines.map((line) => JSON.parse(line) as Note);
  }

  /** Reads it for the last time. */
  take(): Note[] {
    const notes = this.read();
    if (notes) this.remove();
    return notes ?? [];
  }

  private remove(): void {
    fs.rmSync(this.file, { force: true });
  }
}
