// A stand-in for an API server that answers with who is asking, so that our requests can be compared with kubectl's.
import { execFile } from "node:child_process";
import * as https from "node:https";
import { base64, certificate } from "./certificates";
import { folderWith } from "./files";
import { listening } from "./loopback";

export const root = certificate("root");
export const intermediate = certificate("intermediate", root);
export const leaf = certificate("server", intermediate, "IP:127.0.0.1,DNS:api.localhost");
export const serverTls = { cert: leaf.cert + intermediate.cert, key: leaf.key };

export function echo({ headersDistinct, socket }, response) {
  const identity = Object.entries(headersDistinct)
    .filter(([name]) => /^(authorization|impersonate-)/.test(name))
    .map(([name, values]) => [name, values.join("|")]);
  const certificate = socket.getPeerCertificate?.().subject?.CN;
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify({ ...Object.fromEntries(identity), certificate }));
}

/** Gives its URL. */
export async function echoCluster() {
  const server = https.createServer({ ...serverTls, requestCert: true, rejectUnauthorized: false }, echo);
  return `https://${await listening(server)}`;
}

export const kubeconfigOf = (cluster, user) => ({
  apiVersion: "v1",
  kind: "Config",
  "current-context": "test",
  contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
  clusters: [{ name: "test", cluster: { "certificate-authority-data": base64(root.cert), ...cluster } }],
  users: [{ name: "test", user }],
});

export const saved = (config) => `${folderWith({ config })}/config`;

function ask(program, args, kubeconfig, env) {
  return new Promise((resolve) => {
    execFile(program, args, { env: { ...process.env, KUBECONFIG: kubeconfig, ...env } }, (error, stdout, stderr) =>
      resolve({ identity: error ? "refused" : JSON.parse(stdout), stderr }),
    ).stdin.end();
  });
}

const SCRIPT = `require(process.argv[1]).connect({}).request("GET", "/whoami").then(
  (answer) => console.log(JSON.stringify(answer)),
  (error) => { console.error(error.message); process.exitCode = 1; })`;

export const askWithKubectl = (file, env = {}) => ask("kubectl", ["get", "--raw", "/whoami"], file, env);
/** In a process of its own, as it reads the environment. */
export const askWithOurs = (file, env = {}) =>
  ask(process.execPath, ["-e", SCRIPT, require.resolve("../../dist/core/kube/client")], file, env);

/** Both clients must arrive with this identity, or, given a pattern, both refuse, ours with that message. */
export async function expectBoth(file, outcome, env = {}) {
  const identity = outcome instanceof RegExp ? "refused" : outcome;
  const [kubectl, ours] = await Promise.all([askWithKubectl(file, env), askWithOurs(file, env)]);
  expect({ kubectl, ours }).toMatchObject({ kubectl: { identity }, ours: { identity } });
  expect(ours.identity).toEqual(kubectl.identity);
  if (outcome instanceof RegExp) expect(ours.stderr).toMatch(outcome);
  return ours.stderr;
}
