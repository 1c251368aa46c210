// A stack's organization is part of the mark on its objects. Older CLIs tell it to a program, but not to a plugin.
import { spawnSync } from "node:child_process";
import { ConstructRequest } from "@pulumi/pulumi/proto/provider_pb";
import { UserError } from "../core/model";
import { findEngineProcess } from "../provider/engine/engine-process";

/** `organization/project/stack`, or only the last of these in an old file backend. */
function askForStackName(): string[] {
  const { command } = findEngineProcess();
  if (!command.known) return [];
  const chosen = command.value.stack ? [`--stack=${command.value.stack}`] : [];
  const args = ["stack", "--show-name", "--fully-qualify-stack-names", "--non-interactive", ...chosen];
  const { status, stdout } = spawnSync("pulumi", args, { encoding: "utf8" });
  return status === 0 ? stdout.trim().split("/") : [];
}

/** Fills in the organization of each request that has none. */
export function supplyOrganization(): void {
  const { getOrganization } = ConstructRequest.prototype;
  let stackName: string[] | undefined;
  ConstructRequest.prototype.getOrganization = function () {
    const sent = getOrganization.call(this);
    if (sent) return sent;
    stackName ??= askForStackName();
    if (stackName.at(-1) === this.getStack()) return stackName.at(-3) ?? "organization";
    throw new UserError(
      "This Pulumi CLI does not tell a plugin the stack's organization, and `pulumi stack --show-name` did not either. Upgrade the CLI.",
    );
  };
}
