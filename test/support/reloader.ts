// Runs the real Stakater Reloader against the sandbox.
//
// Reloader listens on port 9090 of every interface, and has no flag to change that. So it runs in a network namespace of
// its own, which has only a loopback interface, and reaches the API server through a Unix socket.
import { spawn } from "node:child_process";
import * as net from "node:net";
import { serverOf } from "../../dist/sandbox/proxy";
import { eventually, folderWith } from "./cluster";
import { configMap, web } from "./manifests";

export const RELOADER_PROGRAMS = ["reloader", "unshare", "ip"];

/** Runs in the namespace: serves the API server's port from the socket, and keeps Reloader until its input closes. */
const INSIDE = `
const net = require("net");
const [port, socket, ...args] = process.argv.slice(1);
require("child_process").execFileSync("ip", ["link", "set", "lo", "up"]);
net.createServer((client) => require("stream").pipeline(client, net.connect(socket), client, () => {}))
  .listen(port, "127.0.0.1", () => {
    const reloader = require("child_process").spawn("reloader", args, { stdio: ["ignore", "inherit", "inherit"] });
    reloader.on("exit", () => process.exit());
    process.stdin.on("end", () => reloader.kill()).resume();
  });`;

const running = [];
afterEach(() => running.splice(0).forEach((stop) => stop()));

/** Starts Reloader for one namespace, and stops it after the test. Resolves once it sees changes. */
export async function startReloader(space, ...args) {
  const { port } = serverOf(process.env.KUBECONFIG);
  const socket = `${folderWith()}/api`;
  const relay = net.createServer((client) => {
    const server = net.connect(Number(port), "127.0.0.1");
    client.on("error", () => server.destroy()).pipe(server);
    server.on("error", () => client.destroy()).pipe(client);
  });
  relay.listen(socket);

  const inside = [process.execPath, "-e", INSIDE, port, socket, ...args];
  const env = { ...process.env, KUBERNETES_NAMESPACE: space.name };
  const child = spawn("unshare", ["--user", "--map-root-user", "--net", ...inside], { env });
  running.push(() => (child.stdin.end(), relay.close()));
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (data) => (log += data));

  // A change made before its watch begins would be missed, so change a ConfigMap until it reacts.
  const metadata = { annotations: { "configmap.reloader.stakater.com/reload": "probe" } };
  const probe = web({ name: "probe", replicas: 0, metadata });
  await space.create(probe);
  await eventually(async () => {
    if (child.exitCode !== null) return;
    await space.apply(configMap("probe", { at: `${Date.now()}` }), "probe");
    expect(log).toMatch(/updated 'probe'/i);
  });
  if (child.exitCode !== null) throw new Error(`Reloader did not start in a network namespace of its own:\n${log}`);
  await Promise.all([space.delete(probe), space.delete(configMap("probe"))]);
}
