import { spawn } from "node:child_process";
import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import * as net from "node:net";
import * as path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../core/model";
import { createCgroups, removeCgroups } from "./cgroups";
import { debianEnvironment } from "./debian";
import { NEW_NAMESPACES } from "./host";

/** Joins the cgroups, and starts inside.js under a shell which, as process 1, collects the orphans of containers. */
const LAUNCH = `set -e
for group in $CGROUPS; do echo $$ > "$group/cgroup.procs"; done
exec unshare ${NEW_NAMESPACES.join(" ")} --kill-child --propagation private sh -c '"$@"; exit' sh "$@"`;

/**
 * A whole cluster with a real kubelet and containerd, in namespaces of its own. Its traffic cannot leave them. The host
 * sees one cgroup, one folder, and the API server on a loopback port.
 */
export class RealNode {
  private child?: ChildProcess;
  private readonly name: string;

  constructor(private readonly folder: string) {
    this.name = path.basename(folder);
  }

  async start(): Promise<void> {
    const door = net.createServer().listen(0, "127.0.0.1");
    await once(door, "listening");
    const log = path.join(this.folder, "node.log");
    const inherited = Object.entries(process.env).filter(([name]) => !/_proxy$/i.test(name));
    const env = {
      ...Object.fromEntries(inherited),
      ...debianEnvironment(),
      CGROUPS: createCgroups(this.name).join(" "),
    };
    const command = [process.execPath, path.join(__dirname, "inside.js"), this.folder];
    const output = fs.openSync(log, "w");
    const child = spawn("sh", ["-c", LAUNCH, "sh", ...command], { env, stdio: ["ignore", output, output, "ipc"] });
    this.child = child;
    // `nsenter --net` takes this process to reach pods and Services.
    fs.writeFileSync(path.join(this.folder, "node.pid"), `${child.pid}`);
    // A socket stays in the network in which it was made, so the node can answer on the host's loopback.
    child.send("door", door, () => door.close());

    const died = once(child, "exit").then(() => [
      { error: `The node did not start:\n${fs.readFileSync(log, "utf8")}` },
    ]);
    const [{ error }] = (await Promise.race([once(child, "message"), died])) as [{ error?: string }];
    if (error) throw new UserError(error);
  }

  /** When process 1 ends, the kernel ends all others, and the mounts and the network go with them. */
  async stop(): Promise<void> {
    this.child?.kill("SIGKILL");
    for (const deadline = Date.now() + 60_000; ; await sleep(100)) {
      try {
        return removeCgroups(this.name);
      } catch (error) {
        if (Date.now() > deadline) throw error;
      }
    }
  }
}
