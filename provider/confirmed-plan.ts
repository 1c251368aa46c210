// `pulumi up` previews, asks, and then plans again in a new provider process. A hotfix may land while the user reads.
// The preview leaves a file behind, so that the update does nothing graver than what was confirmed.
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { describeRef, graverThan, keyOf, throwIfAny } from "../core";
import type { ObjectPlan, Ref } from "../core";
import type { Command } from "./command-line";

/** Names and actions only, so the file holds no value of any object. */
type Line = Pick<ObjectPlan, "action" | "rollout"> & { readonly id: string; readonly ref: Ref };

const idOf = (server: string, plan: ObjectPlan) => `${server} ${keyOf(plan)}`;

export class ConfirmedPlan {
  /** Absent unless the command has both phases. */
  private readonly file?: string;
  private output?: number;
  private confirmed?: Map<string, Line>;

  constructor(command: Command | undefined, folder = os.tmpdir()) {
    if (command?.previewsFirst && command.pid) this.file = path.join(folder, `kubesteady-confirmed-${command.pid}`);
  }

  /** In the preview, remembers these plans. In the update, throws if one is graver than it was then. */
  hold(preview: boolean, server: string, all: readonly ObjectPlan[]): void {
    // A preview that could not ask the server has said so, and promised nothing.
    const plans = all.filter(({ hook, unverified }) => !hook && !(preview && unverified));
    if (!this.file || plans.length === 0) return;
    if (preview) return this.remember(this.file, server, plans);
    const confirmed = (this.confirmed ??= take(this.file));
    throwIfAny(
      plans.flatMap((plan) => {
        const shown = confirmed.get(idOf(server, plan));
        const graver = shown && graverThan(shown, plan);
        return graver
          ? `${describeRef(plan)} now needs ${graver} that the preview did not show, so it was not written. Run up again to see the new plan.`
          : [];
      }),
    );
  }

  /** In the update, what the preview showed as deleted. */
  deletes(): Ref[] {
    const lines = this.file ? [...(this.confirmed ??= take(this.file)).values()] : [];
    return lines.filter(({ action }) => action === "delete").map(({ ref }) => ref);
  }

  private remember(file: string, server: string, plans: readonly ObjectPlan[]): void {
    const lines = plans.map((plan): Line => {
      const { apiVersion, kind, namespace, name, action, rollout } = plan;
      return { id: idOf(server, plan), ref: { apiVersion, kind, namespace, name }, action, rollout };
    });
    if (this.output === undefined) {
      fs.rmSync(file, { force: true });
      this.output = fs.openSync(file, "wx", 0o600);
    }
    fs.writeFileSync(this.output, lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
  }
}

/** Reads the file and removes it. A workload that Reloader restarts may be listed twice, and the last line counts. */
function take(file: string): Map<string, Line> {
  if (fs.statSync(file, { throwIfNoEntry: false })?.uid !== process.getuid?.()) return new Map();
  const lines = fs.readFileSync(file, "utf8").split("\n").filter(Boolean);
  fs.rmSync(file);
  return new Map(lines.map((text) => JSON.parse(text) as Line).map((line) => [line.id, line]));
}
