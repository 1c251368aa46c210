// Reaching the server through a proxy, with kubectl as the oracle. Only the proxy knows where api.localhost is.
import * as http from "node:http";
import * as https from "node:https";
import * as net from "node:net";
import { base64 } from "../../support/certificates";
import { askWithOurs, echo, echoCluster, expectBoth, kubeconfigOf, saved, serverTls } from "../../support/echo-cluster";
import { listening } from "../../support/loopback";

const arrived = { authorization: "Bearer t" };
const server = "https://api.localhost:6443";
const configFor = (cluster = {}) => saved(kubeconfigOf({ server, ...cluster }, { token: "t" }));

async function relayToCluster() {
  const { port } = new URL(await echoCluster());
  return (socket) => socket.pipe(net.connect(Number(port), "127.0.0.1").on("error", () => {})).pipe(socket);
}

async function tunnel(proxy, password = undefined) {
  const relay = await relayToCluster();
  proxy.on("connect", ({ headers }, socket) => {
    if (password && headers["proxy-authorization"] !== `Basic ${base64(password)}`)
      return socket.end("HTTP/1.1 407 No\r\n\r\n");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    relay(socket);
  });
  return listening(proxy);
}

test("HTTPS_PROXY with a password and no scheme wins over https_proxy and ALL_PROXY", async () => {
  const address = await tunnel(http.createServer(), "me:p@ss");
  const refusing = `http://${address}`;
  await expectBoth(configFor(), arrived, {
    HTTPS_PROXY: `me:p%40ss@${address}`,
    https_proxy: refusing,
    ALL_PROXY: refusing,
  });
});

test("a proxy's refusal is not taken for the cluster's answer", async () => {
  const address = await tunnel(http.createServer(), "me:right");
  const message = await expectBoth(
    configFor({ "proxy-url": `http://me:hunter2@${address}` }),
    /the proxy refused to connect \(407\)/,
  );
  expect(message).not.toContain("hunter2");
});

test("an https proxy is checked against the cluster's authority, and proxy-url overrides NO_PROXY", async () => {
  const address = await tunnel(https.createServer(serverTls));
  await expectBoth(configFor({ "proxy-url": `https://${address}` }), arrived, { NO_PROXY: "*" });
});

test("a SOCKS proxy is given the server's name to resolve", async () => {
  const relay = await relayToCluster();
  const socks = net.createServer((socket) =>
    socket.once("data", () => {
      socket.write(Buffer.from([5, 0]));
      socket.once("data", (request) => {
        if (!request.includes("api.localhost")) return socket.destroy();
        socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
        relay(socket);
      });
    }),
  );
  await expectBoth(configFor(), arrived, { HTTPS_PROXY: `socks5://${await listening(socks)}` });
});

test("a request to a plain HTTP server is forwarded, with no tunnel", async () => {
  const address = await listening(http.createServer(echo));
  await expectBoth(configFor({ server: "http://api.localhost:8080" }), {}, { HTTP_PROXY: address });
});

test("a proxy that never answers meets the deadline, and the process ends", async () => {
  const file = configFor({ "proxy-url": `http://${await listening(net.createServer())}` });
  const { stderr } = await askWithOurs(file, { KUBESTEADY_REQUEST_TIMEOUT: "0.1" });
  expect(stderr).toContain("no answer in 0.1 s");
});
