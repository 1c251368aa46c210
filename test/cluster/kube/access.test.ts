// Reaching the cluster in each way that kubectl can.
import { once } from "node:events";
import * as fs from "node:fs";
import * as http from "node:http";
import * as net from "node:net";
import * as path from "node:path";
import { load } from "js-yaml";
import { Client, connect } from "../../../core/kube/client";
import { loadConnection } from "../../../core/kube/kubeconfig";
import { adminConfig, configFor, folderWith, run } from "../../support/cluster";
import { snippets } from "../../support/docs";
import { secret, web } from "../../support/manifests";
import { deployed } from "../../support/stack";

const { clusters, users } = adminConfig();
const { token } = users[0].user;
const server = new URL(clusters[0].cluster.server);
const ca = Buffer.from(clusters[0].cluster["certificate-authority-data"], "base64");

async function whoAmI(client) {
  const body = { apiVersion: "authentication.k8s.io/v1", kind: "SelfSubjectReview" };
  return (await client.request("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", { body })).status.userInfo
    .username;
}

test("several files merge as in kubectl: the first wins, missing ones are skipped, and paths are the file's own", async () => {
  const context = (name, namespace) => ({ name, context: { cluster: "c", user: "u", namespace } });
  const first = folderWith({
    config: {
      "current-context": "one",
      contexts: [context("one", "first")],
      users: [{ name: "u", user: { tokenFile: "token" } }],
    },
    token: `${token}\n`,
  });
  const second = folderWith({
    "ca.crt": ca,
    config: {
      "current-context": "two",
      contexts: [context("one", "shadowed"), context("two", "second")],
      users: [{ name: "u", user: { token: "wrong" } }],
      clusters: [{ name: "c", cluster: { server, "certificate-authority": "ca.crt" } }],
    },
  });
  const env = { KUBECONFIG: [`${first}/config`, `${first}/absent`, `${second}/config`].join(path.delimiter) };
  const connection = loadConnection({}, env);
  expect([connection.namespace, await whoAmI(new Client(connection))]).toEqual(["first", "admin"]);
  expect(loadConnection({ context: "two" }, env).namespace).toBe("second");
});

test("a client certificate", async () => {
  const folder = folderWith();
  const [key, request, cert] = ["key", "csr", "crt"].map((name) => path.join(folder, name));
  const authority = ["crt", "key"].map((type) => path.join(process.env.SANDBOX, `client-ca.${type}`));
  await run("openssl", [
    "req",
    "-new",
    "-newkey",
    "rsa:2048",
    "-nodes",
    "-keyout",
    key,
    "-subj",
    "/CN=certified",
    "-out",
    request,
  ]);
  await run("openssl", [
    "x509",
    "-req",
    "-in",
    request,
    "-CA",
    authority[0],
    "-CAkey",
    authority[1],
    "-set_serial",
    "1",
    "-out",
    cert,
  ]);
  expect(
    await whoAmI(
      connect({
        kubeconfig: configFor({ "client-certificate": cert, "client-key-data": fs.readFileSync(key, "base64") }),
      }),
    ),
  ).toBe("certified");
});

test("an exec plugin runs once for many requests, and again when its token is refused", async () => {
  const folder = folderWith({
    "plugin.js": `const fs = require("fs"), log = __dirname + "/log";
      const token = fs.existsSync(log) ? process.env.TOKEN : "expired";
      fs.appendFileSync(log, JSON.parse(process.env.KUBERNETES_EXEC_INFO).kind + "\\n");
      console.log(JSON.stringify({ status: { token } }));`,
  });
  const exec = {
    apiVersion: "client.authentication.k8s.io/v1",
    command: "node",
    args: [`${folder}/plugin.js`],
    env: [{ name: "TOKEN", value: token }],
  };
  const client = connect({ kubeconfig: configFor({ exec }) });
  expect(await Promise.all(Array.from({ length: 10 }, () => whoAmI(client)))).toEqual(Array(10).fill("admin"));
  expect(fs.readFileSync(`${folder}/log`, "utf8")).toBe("ExecCredential\n".repeat(2));
  await expect(
    whoAmI(
      connect({
        kubeconfig: configFor({ exec: { command: "no-such-plugin", installHint: "Get it from the vendor." } }),
      }),
    ),
  ).rejects.toThrow("was not found. Get it from the vendor.");
});

test("impersonation", async () => {
  expect(await whoAmI(connect({ kubeconfig: configFor({ token, as: "someone", "as-groups": ["a", "b"] }) }))).toBe(
    "someone",
  );
});

test("the stored token of the azure auth provider", async () => {
  const kubeconfig = configFor({ "auth-provider": { name: "azure", config: { "access-token": token } } });
  expect(await whoAmI(connect({ kubeconfig }))).toBe("admin");
});

test("proxy-url", async () => {
  const sockets = [];
  const proxy = http.createServer().on("connect", (_request, socket) => {
    const upstream = net.connect(Number(server.port), "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
    sockets.push(socket.pipe(upstream), upstream.pipe(socket));
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const config = adminConfig();
  config.clusters[0].cluster["proxy-url"] = `http://127.0.0.1:${proxy.address().port}`;
  expect([await whoAmI(connect({ kubeconfig: JSON.stringify(config) })), sockets.length]).toEqual(["admin", 2]);
  proxy.close();
  for (const socket of sockets) socket.destroy();
});

test("in a pod, its service account", async () => {
  const folder = folderWith({ token, "ca.crt": ca, namespace: "home" });
  const connection = loadConnection(
    {},
    { KUBECONFIG: `${folder}/none`, KUBERNETES_SERVICE_HOST: "127.0.0.1", KUBERNETES_SERVICE_PORT: server.port },
    folder,
  );
  expect([connection.namespace, await whoAmI(new Client(connection))]).toEqual(["home", "admin"]);
});

test("a server with an unknown certificate is refused", async () => {
  const config = { ...adminConfig(), clusters: [{ name: "sandbox", cluster: { server } }] };
  await expect(whoAmI(connect({ kubeconfig: JSON.stringify(config) }))).rejects.toThrow(
    /Cannot reach the cluster.*certificate/,
  );
});

test("the role in docs/rbac.md, bound in one namespace, is enough for an object's whole life", async () => {
  const { space, stack } = await deployed([], { wait: true });
  const role = load(snippets("docs/rbac.md", "yaml")[0]);
  role.metadata.name = space.name;
  await space.create(role);
  stack.config.kubeconfig = await space.account(role.metadata.name);
  await stack.declare(web(), secret("s", { a: "1" })).converge();
  const [update] = await stack.declare(web({ image: "nginx:2" })).converge();
  expect([update.action, update.unverified]).toEqual(["update", undefined]);
  await stack.destroy();
  expect([await space.get(), await space.get(secret("s"))]).toEqual([undefined, undefined]);
});
