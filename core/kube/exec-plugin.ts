// Runs a kubeconfig's credential plugin, such as `aws eks get-token` or kubelogin.
import { once } from "node:events";
import type { Socket } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { isatty } from "node:tty";
import { spawn } from "cross-spawn";
import { load } from "js-yaml";
import { ClusterError } from "./errors";
import { pem } from "./kubeconfig";
import type { ClusterEntry, ExecEntry } from "./kubeconfig";
import { repeatOnTerminal, showPrompt } from "./prompts";

/** The `status` of an ExecCredential. */
export interface ExecStatus {
  token?: string;
  clientCertificateData?: string;
  clientKeyData?: string;
  expirationTimestamp?: string;
}

const SILENT_TIMEOUT = 120_000;
/** A plugin that has said something may be waiting for a person to log in. */
const PROMPTED_TIMEOUT = 900_000;
/** A plugin that is still running this long after it spoke has prompted, and not merely warned. */
const REPEAT_AFTER = 3000;
const MAX_QUOTED = 2000;

function environmentFor(exec: ExecEntry, cluster: ClusterEntry, interactive: boolean): NodeJS.ProcessEnv {
  const { "certificate-authority": caFile, extensions, ...info } = cluster;
  const details = {
    ...info,
    "certificate-authority-data": pem(info["certificate-authority-data"], caFile)?.toString("base64"),
    config: extensions?.find(({ name }) => name === "client.authentication.k8s.io/exec")?.extension,
  };
  const spec = { interactive, cluster: exec.provideClusterInfo ? details : undefined };
  return {
    ...process.env,
    ...Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value ?? ""])),
    KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion: exec.apiVersion, kind: "ExecCredential", spec }),
  };
}

/** kubectl takes YAML as well as JSON. */
function parseStatus(output: string): ExecStatus | undefined {
  try {
    const { status } = load(output, { json: true }) as { status: ExecStatus };
    return status.token || status.clientCertificateData ? status : undefined;
  } catch {
    // Its output may hold a token, so the parser's message stays unsaid.
    return undefined;
  }
}

export async function runExecPlugin(exec: ExecEntry, cluster: ClusterEntry): Promise<ExecStatus> {
  if (!exec.command) throw new ClusterError("The kubeconfig's exec entry has no command. Fix the kubeconfig.");
  const failure = (reason: string) => new ClusterError(`The kubeconfig's credential plugin ${exec.command} ${reason}`);
  const interactive = exec.interactiveMode !== "Never" && isatty(0);
  // On Windows, Node's own `spawn` neither finds nor starts a .cmd file, which is what `az` and `gcloud` are there.
  const child = spawn(exec.command, exec.args ?? [], {
    env: environmentFor(exec, cluster, interactive),
    stdio: interactive ? ["inherit", "pipe", "inherit"] : ["ignore", "pipe", "pipe"],
  });

  let timer: NodeJS.Timeout | undefined;
  const killAfter = (milliseconds: number) => {
    clearTimeout(timer);
    timer = setTimeout(() => child.kill("SIGKILL"), milliseconds).unref();
  };
  killAfter(interactive ? PROMPTED_TIMEOUT : SILENT_TIMEOUT);
  let said = "";
  child.stderr?.setEncoding("utf8").on("data", (prompt: string) => {
    if (!said) {
      killAfter(PROMPTED_TIMEOUT);
      setTimeout(() => child.exitCode === null && repeatOnTerminal(said), REPEAT_AFTER).unref();
    }
    said = (said + prompt).slice(-MAX_QUOTED);
    showPrompt(prompt);
  });

  const output = child.stdout ? text(child.stdout).catch(() => "") : "";
  const closed = once(child, "close").catch(() => undefined);
  const [exitCode] = (await once(child, "exit")
    .catch(({ code }: NodeJS.ErrnoException) => {
      if (code === "ENOENT") throw failure(`was not found. ${exec.installHint || "Install it, or put it on PATH."}`);
      throw failure(`cannot be started (${code}). Check that kubectl works.`);
    })
    .finally(() => clearTimeout(timer))) as [number | null];
  // A browser that the plugin opened may hold its standard error open for hours.
  await Promise.race([closed, sleep(200)]);
  (child.stderr as Socket | null)?.unref?.();

  if (exitCode !== 0) {
    const reason = child.killed ? "did not finish in time" : `failed: ${said.trim() || `exit code ${exitCode}`}`;
    const advice =
      exec.interactiveMode === "Always" && !interactive
        ? "It needs a terminal, and has none here. Log in with kubectl first."
        : "Log in again, and check that kubectl works.";
    throw failure(`${reason}. ${advice}`);
  }
  const status = parseStatus(await output);
  if (!status) throw failure("printed no ExecCredential. Check that kubectl works.");
  return status;
}
