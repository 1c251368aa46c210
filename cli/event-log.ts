// Pulumi writes every resource's inputs into its event log in plain text, secrets included.
import * as fs from "node:fs";
import * as path from "node:path";

export interface EventLog {
  /** What Pulumi is to open. */
  readonly path: string;
  /** Open in this process. Pulumi gets it as its descriptor 3. */
  readonly descriptor: number;
}

/** A file without a name, which is gone with the last process that has it open. Windows has no path to such a file. */
export function openEventLog(folder: string): EventLog {
  const file = path.join(folder, "events");
  const descriptor = fs.openSync(file, "wx+", 0o600);
  if (process.platform === "win32") return { path: file, descriptor };
  fs.rmSync(file);
  return { path: "/dev/fd/3", descriptor };
}
