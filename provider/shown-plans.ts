// `pulumi up` runs its preview and its update in separate provider processes, and each plans. So that a person sees a
// plan once, the preview leaves the digests of what it printed in a file named after the `pulumi` process.
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import type { Command } from "./command-line";

const digest = (text: string) => createHash("sha256").update(text).digest("hex").slice(0, 32);

/** Where the file cannot be used, the plan is printed twice. */
function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

export class ShownPlans {
  private readonly file?: string;
  private writing?: { readonly descriptor?: number };
  private earlier?: Set<string>;

  constructor(command: Command | undefined) {
    if (!command?.previewsFirst) return;
    this.file = path.join(os.tmpdir(), `kubesteady-shown-${digest(`${command.pid} ${process.cwd()}`)}`);
  }

  /** In a preview. */
  add(text: string): void {
    const { file } = this;
    if (!file) return;
    this.writing ??= {
      descriptor: attempt(() => {
        // An up that was declined leaves its file behind.
        fs.rmSync(file, { force: true });
        return fs.openSync(file, "wx", 0o600);
      }),
    };
    if (this.writing.descriptor !== undefined) fs.writeSync(this.writing.descriptor, `${digest(text)}\n`);
  }

  /** In an update: whether its preview printed this very text. */
  has(text: string): boolean {
    const { file } = this;
    if (!file) return false;
    this.earlier ??= new Set(
      attempt(() => {
        const digests = fs.readFileSync(file, "utf8").split("\n");
        fs.rmSync(file);
        return digests;
      }),
    );
    return this.earlier.has(digest(text));
  }
}
