import { fork } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { describeError, UserError } from "../core/model";
import { unpackDebianPackages } from "./node/debian";
import { whyNoNode } from "./node/host";
import { installPulumi } from "./pulumi-cli";
import { tool } from "./tools";
import type { Tool } from "./tools";

export interface Sandbox {
  /** Removed when the sandbox stops. */
  readonly folder: string;
  readonly kubeconfig: string;
  /** The whole environment for programs that should use the sandbox. */
  readonly env: NodeJS.ProcessEnv;
  stop(): Promise<void>;
}

export interface SandboxOptions {
  /** Only the real one runs containers. It needs root. */
  readonly kubelet?: "stand-in" | "real";
}

function prepareNode(): void {
  const why = whyNoNode();
  if (why) throw new UserError(why);
  unpackDebianPackages();
  tool("kubelet");
}

/** Starts a control plane and a Pulumi backend that share nothing with the user's own. */
export async function startSandbox(
  extraTools: Tool[] = [],
  { kubelet = "stand-in" }: SandboxOptions = {},
): Promise<Sandbox> {
  if (kubelet === "real") prepareNode();
  const programs = (["etcd", "kube-apiserver", "pulumi", "openssl", "kubectl", ...extraTools] as const).map(tool);
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "kubesteady-sandbox-"));
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(PULUMI_|HELM_|KUBE|(https?|all)_proxy)/i.test(name),
  );
  // Detached, so that it is there to clean up when our whole process group is killed.
  const supervisor = fork(path.join(__dirname, "supervisor.js"), [folder, kubelet], { execArgv: [], detached: true });
  const exited = once(supervisor, "exit");

  const bin = path.join(folder, "bin");
  fs.mkdirSync(bin);
  fs.mkdirSync(path.join(folder, "state"));
  installPulumi(bin);
  for (const program of programs.slice(3)) fs.symlinkSync(program, path.join(bin, path.basename(program)));

  const died = exited.then(() => [{ error: "The sandbox stopped while it was starting." }]);
  const [{ error }] = (await Promise.race([once(supervisor, "message"), died])) as [{ error?: string }];
  if (error) throw new UserError(error);

  const kubeconfig = path.join(folder, "kubeconfig");
  return {
    folder,
    kubeconfig,
    env: {
      ...Object.fromEntries(inherited),
      PATH: `${bin}${path.delimiter}${process.env.PATH}`,
      KUBECONFIG: kubeconfig,
      KUBECACHEDIR: path.join(folder, "kubectl-cache"),
      HELM_CACHE_HOME: path.join(folder, "helm"),
      HELM_CONFIG_HOME: path.join(folder, "helm"),
      PULUMI_HOME: path.join(folder, "pulumi-home"),
      PULUMI_BACKEND_URL: `file://${path.join(folder, "state")}`,
      PULUMI_CONFIG_PASSPHRASE: "sandbox",
      PULUMI_SKIP_UPDATE_CHECK: "true",
      PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    },
    async stop() {
      if (supervisor.connected) supervisor.disconnect();
      await exited;
    },
  };
}

/** Runs a command's work in a fresh sandbox, and turns a failure into a message and an exit code. */
export function inSandbox(
  extraTools: Tool[],
  work: (sandbox: Sandbox) => Promise<void>,
  options?: SandboxOptions,
): void {
  startSandbox(extraTools, options)
    .then((sandbox) => work(sandbox).finally(() => sandbox.stop()))
    .catch((error: unknown) => {
      console.error(describeError(error));
      process.exitCode = 1;
    });
}
