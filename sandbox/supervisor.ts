// Owns the cluster in a process of its own. It stops when its parent goes away, even by SIGKILL.
import * as fs from "node:fs";
import { describeError } from "../core/model";
import { startControlPlane } from "./control-plane";
import { Daemons } from "./daemons";
import { runKubelet } from "./kubelet";
import { RealNode } from "./node/node";

const [folder, kubelet] = process.argv.slice(2);
if (!folder) throw new Error("The supervisor needs the sandbox's folder as its argument.");

function withStandIn(daemons: Daemons) {
  return {
    start: async () => void runKubelet(await startControlPlane(daemons)),
    stop: () => daemons.stop(),
  };
}
const cluster = kubelet === "real" ? new RealNode(folder) : withStandIn(new Daemons(folder));

let stopping: Promise<void> | undefined;
const stop = (): void => {
  stopping ??= cluster.stop().finally(() => {
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    process.exit();
  });
};

for (const event of ["disconnect", "SIGINT", "SIGTERM", "SIGHUP"]) process.on(event, stop);
// The parent may have gone while this file was loading.
if (!process.connected) stop();

cluster.start().then(
  () => process.send?.({}, (gone: Error | null) => gone && stop()),
  (error: unknown) => process.send?.({ error: describeError(error) }, stop),
);
