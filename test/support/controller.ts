// Runs a real controller against the sandbox.
//
// Controllers listen on every interface, and some have no flag to change that. So each runs in a network namespace of its
// own, which has only a loopback interface, and reaches the API server through a Unix socket.
import { spawn } from "node:child_process";
import * as fs from "node:fs";
import * as net from "node:net";
import * as path from "node:path";
import { serverOf } from "../../dist/sandbox/proxy";
import { eventually, folderWith, run } from "./cluster";
import { describeWith } from "./programs";

export const NAMESPACE_PROGRAMS = ["unshare", "ip"];

/** Runs in the namespace: serves the API server's port from the socket, and keeps the controller until its input closes. */
const INSIDE = `
const net = require("net");
const [port, socket, program, ...args] = process.argv.slice(1);
require("child_process").execFileSync("ip", ["link", "set", "lo", "up"]);
net.createServer((client) => require("stream").pipeline(client, net.connect(socket), client, () => {}))
  .listen(port, "127.0.0.1", () => {
    const controller = require("child_process").spawn(program, args, { stdio: ["ignore", "inherit", "inherit"] });
    controller.on("exit", () => process.exit());
    process.stdin.on("end", () => controller.kill("SIGKILL")).resume();
  });`;

/** Resolves to a function that stops the controller, once `expectWorking` no longer throws for its log. */
export async function startController([program, ...args], env, expectWorking) {
  const { port } = serverOf(process.env.KUBECONFIG);
  const socket = `${folderWith()}/api`;
  const relay = net.createServer((client) => {
    const server = net.connect(Number(port), "127.0.0.1");
    client.on("error", () => server.destroy()).pipe(server);
    server.on("error", () => client.destroy()).pipe(client);
  });
  relay.listen(socket);

  const inside = [process.execPath, "-e", INSIDE, port, socket, program, ...args];
  const child = spawn("unshare", ["--user", "--map-root-user", "--net", ...inside], {
    env: { ...process.env, ...env },
  });
  const stop = () => (child.stdin.end(), relay.close());
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (data) => (log += data));

  try {
    await eventually(() => child.exitCode !== null || expectWorking(log));
    if (child.exitCode !== null) throw new Error(`${program} did not start in a network namespace of its own:\n${log}`);
  } catch (error) {
    stop();
    throw error;
  }
  return stop;
}

/**
 * `describe`, with an operator's CRDs installed and its programs running. The environment variable `crds` names the folder
 * of its CRDs. `start` is given a function like `startController`, whose controllers are stopped at the end.
 */
export function describeOperator(title, { programs, crds, start }, body) {
  const folder = process.env[crds];
  if (!folder) {
    process.stderr.write(`Not run: ${title}. ${crds} does not name the folder of its CRDs.\n`);
    return describe.skip(title, body);
  }
  return describeWith([...programs, ...NAMESPACE_PROGRAMS], title, () => {
    const files = fs
      .readdirSync(folder)
      .map((name) => path.join(folder, name))
      .filter(
        (file) => file.endsWith(".yaml") && /^kind: CustomResourceDefinition/m.test(fs.readFileSync(file, "utf8")),
      )
      .flatMap((file) => ["--filename", file]);
    const stops = [];
    beforeAll(async () => {
      await run("kubectl", ["apply", "--server-side", ...files]);
      await run("kubectl", ["wait", "--for=condition=Established", ...files]);
      await start(async (...args) => stops.push(await startController(...args)));
    });
    // The CRDs go first, since only a running operator removes its finalizers.
    afterAll(() => run("kubectl", ["delete", ...files]).finally(() => stops.forEach((stop) => stop())));
    body();
  });
}
