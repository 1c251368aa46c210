// For the tests on a real node: what its containers do, seen without asking kubesteady.
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import * as path from "node:path";
import { text } from "node:stream/consumers";
import { cluster, eventually, Space } from "./cluster";
import { service, web } from "./manifests";
import { TestStack } from "./stack";

/** Busybox. Versions 1 to 3 exist, and answer "v1" to "v3" on port 8080. Any other cannot be pulled. */
export const image = (version = 1) => `localhost/app:${version}`;

/** What the image runs, in the background. A script can start with it, and end with `wait`. */
export const SERVE = "trap exit TERM; echo v$VERSION > /tmp/index.html; httpd -f -p 8080 -h /tmp &";

export const shell = (script) => ["sh", "-c", script];
export const probe = (urlPath = "/") => ({
  httpGet: { path: urlPath, port: 8080 },
  periodSeconds: 1,
  timeoutSeconds: 5,
});

/** `web()` with real containers. With `drains`, a pod serves for that many more seconds when it is told to stop. */
export const app = ({ version = 1, script = undefined, drains = 0, container = {}, pod = {}, ...rest } = {}) =>
  web({
    image: image(version),
    container: {
      command: script && shell(script),
      readinessProbe: probe(),
      lifecycle: drains ? { preStop: { exec: { command: ["sleep", `${drains}`] } } } : undefined,
      ...container,
    },
    pod: { terminationGracePeriodSeconds: drains + 2, ...pod },
    ...rest,
  });

export const appService = (name = "web") => service({ ports: [{ port: 80, targetPort: 8080 }] }, name);

/** A stack that waits, with a namespace of its own, and these objects running. */
export async function running(objects, config = {}) {
  const space = await Space.create();
  const stack = new TestStack({ namespace: space.name, ...config }).declare(...objects);
  if (objects.length > 0) await stack.up();
  return { space, stack };
}

export const podsIn = (space, labelSelector = undefined) =>
  cluster.list({ apiVersion: "v1", kind: "Pod" }, { namespace: space.name, labelSelector });

/** The ids of the containers that run, apart from those of pods that are being deleted. A restart changes an id. */
export async function containerIds(space, labelSelector = undefined) {
  return (await podsIn(space, labelSelector))
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .flatMap(({ status }) => status.containerStatuses ?? [])
    .filter(({ state }) => state.running)
    .map(({ containerID }) => containerID)
    .sort();
}

/** Asks ten times a second, each time on a new connection, until its input closes or it has asked `limit` times. */
const CLIENT = `
const [host, port, limit] = process.argv.slice(1);
let open = true;
process.stdin.on("end", () => (open = false)).resume();
const ask = () => new Promise((resolve) => {
  const request = require("http").get({ host, port, agent: false, timeout: 10000 }, (response) =>
    require("stream/consumers").text(response).then((body) => resolve(body.trim()), () => resolve("failed")));
  request.on("timeout", () => request.destroy()).on("error", () => resolve("failed"));
});
(async () => {
  const answers = [];
  do answers.push(ask());
  while (answers.length < limit && (await require("timers/promises").setTimeout(100, true)) && open);
  process.stdout.write(JSON.stringify(await Promise.all(answers)), () => process.exit());
})();`;

function client({ spec }, limit) {
  const pid = fs.readFileSync(path.join(process.env.SANDBOX, "node.pid"), "utf8");
  const command = [process.execPath, "-e", CLIENT, spec.clusterIP, spec.ports[0].port, limit];
  const child = spawn("nsenter", ["--target", pid, "--net", ...command], { stdio: ["pipe", "pipe", "inherit"] });
  const answers = Promise.all([text(child.stdout), once(child, "exit")]).then(([output]) => JSON.parse(output));
  return { answers, stop: () => child.stdin.on("error", () => undefined).end() };
}

/** What a Service answers now, or "failed". */
export async function answerOf(space, name = "web") {
  const [answer] = await client(await space.get(appService(name)), 1).answers;
  return answer;
}

/** Sends requests to a Service while `work` runs, starting once it answers. Returns the answers in order, and how many failed. */
export async function underRequests(space, work, name = "web") {
  await eventually(async () => expect(await answerOf(space, name)).not.toBe("failed"));
  const stream = client(await space.get(appService(name)), Infinity);
  try {
    await work();
  } finally {
    stream.stop();
  }
  const answers = await stream.answers;
  return { answers, failed: answers.filter((answer) => answer === "failed").length };
}

/**
 * Makes a volume for the claim of this name, such as data-web-0, and returns the folder that holds its files. The claim
 * must name the class `space.name`. It may grow to 10Gi.
 */
export async function volumeFor(space, claimName) {
  const name = `${space.name}-${claimName}`;
  const folder = path.join(process.env.SANDBOX, "volumes", name);
  fs.mkdirSync(folder, { recursive: true });
  const storageClass = { apiVersion: "storage.k8s.io/v1", kind: "StorageClass", metadata: { name: space.name } };
  await space.apply({ ...storageClass, provisioner: "example.com/none", allowVolumeExpansion: true }, "someone");
  await space.create({
    apiVersion: "v1",
    kind: "PersistentVolume",
    metadata: { name },
    spec: {
      accessModes: ["ReadWriteOnce"],
      capacity: { storage: "10Gi" },
      storageClassName: space.name,
      claimRef: { namespace: space.name, name: claimName },
      hostPath: { path: folder },
    },
  });
  return folder;
}
