// Owns the control plane in a process of its own. It stops when its parent goes away, even by SIGKILL.
import * as fs from "node:fs";
import { describeError } from "../core/model";
import { ControlPlane } from "./control-plane";
import { runKubelet } from "./kubelet";

const folder = process.argv[2];
if (!folder) throw new Error("The supervisor needs the sandbox's folder as its argument.");
const plane = new ControlPlane(folder);

const stop = (): void => {
  void plane.stop().finally(() => {
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    process.exit();
  });
};

for (const event of ["disconnect", "SIGINT", "SIGTERM", "SIGHUP"]) process.on(event, stop);

plane.start().then(
  (client) => {
    process.send?.({});
    return runKubelet(client);
  },
  (error: unknown) => process.send?.({ error: describeError(error) }, stop),
);
