import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import * as path from "node:path";
import { hierarchies } from "../../dist/sandbox/node/cgroups";
import { eventually } from "../support/cluster";
import { answerOf, app, appService, containerIds, running, SERVE, underRequests, volumeFor } from "../support/node";
import { claimTemplate } from "../support/volumes";

test.concurrent("runs containers behind a Service, and shows their logs", async () => {
  const { space, stack } = await running([app({ script: `echo hello; ${SERVE} wait`, drains: 5 }), appService()]);
  const before = await containerIds(space);
  expect(before).toEqual([expect.stringMatching(/^containerd:/)]);
  expect(await space.kubectl("logs deployment/web")).toBe("hello\n");

  const { answers, failed } = await underRequests(space, async () => {
    await stack.declare(app({ version: 2 }), appService()).up();
    await eventually(async () => expect(await answerOf(space)).toBe("v2"));
  });
  expect([answers[0], failed]).toEqual(["v1", 0]);
  expect(await containerIds(space)).not.toEqual(before);
});

test.concurrent("gives a StatefulSet a volume", async () => {
  const { space, stack } = await running([]);
  const folder = await volumeFor(space, "data-web-0");
  const database = app({
    kind: "StatefulSet",
    script: `echo kept > /data/file; ${SERVE} wait`,
    container: { volumeMounts: [{ name: "data", mountPath: "/data" }] },
    spec: { volumeClaimTemplates: [claimTemplate("data", "1Gi", space.name)] },
  });
  await stack.declare(database).up();
  expect(fs.readFileSync(path.join(folder, "file"), "utf8")).toBe("kept\n");
});

test.concurrent("a second node runs beside the first, and leaves nothing when its starter is killed", async () => {
  const host = () => ["/proc/mounts", "/proc/net/route"].map((file) => fs.readFileSync(file, "utf8"));
  const before = host();
  const script = `require("./dist/sandbox/sandbox").startSandbox([], { kubelet: "real" }).then(({ folder }) => console.log(folder))`;
  const starter = spawn(process.execPath, ["-e", script], { detached: true, stdio: ["ignore", "pipe", "inherit"] });
  const folder = `${await once(starter.stdout, "data")}`.trim();
  const traces = [folder, ...hierarchies().map(({ own }) => path.join(own, path.basename(folder)))];
  const [whileRunning, existing] = [host(), traces.filter((trace) => fs.existsSync(trace))];
  process.kill(-starter.pid, "SIGKILL");

  expect([whileRunning, existing]).toEqual([before, traces]);
  // The kernel removes a cgroup only when it has no process left.
  await eventually(() => expect(traces.filter((trace) => fs.existsSync(trace))).toEqual([]));
});
