import { execFileSync } from "node:child_process";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import * as net from "node:net";
import { connect } from "../core/kube";
import type { Client } from "../core/kube";
import type { Daemons } from "./daemons";
import { tool } from "./tools";

async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => net.createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => (server.address() as net.AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

/** Lets tests sign client certificates. */
function clientAuthority(daemons: Daemons): string {
  const [cert, key] = [daemons.file("client-ca.crt"), daemons.file("client-ca.key")];
  const args = "req -x509 -newkey rsa:2048 -nodes -subj /CN=sandbox".split(" ");
  execFileSync(tool("openssl"), [...args, "-keyout", key, "-out", cert], { stdio: "ignore" });
  return cert;
}

function writeKubeconfig(daemons: Daemons, address: string, token: string): string {
  fs.accessSync(daemons.file("apiserver.key"));
  const ca = fs.readFileSync(daemons.file("apiserver.crt"), "base64");
  const config = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": "sandbox",
    clusters: [{ name: "sandbox", cluster: { server: `https://${address}`, "certificate-authority-data": ca } }],
    users: [{ name: "admin", user: { token } }],
    contexts: [{ name: "sandbox", context: { cluster: "sandbox", user: "admin" } }],
  };
  return daemons.write("kubeconfig", JSON.stringify(config));
}

/** Starts etcd, kube-apiserver and kube-controller-manager on loopback, and writes the file `kubeconfig`. */
export async function startControlPlane(daemons: Daemons, port?: number): Promise<Client> {
  const [etcdPort, peerPort, apiPort] = (await freePorts(3)).filter((free) => free !== port);
  const [etcd, peer] = [`http://127.0.0.1:${etcdPort}`, `http://127.0.0.1:${peerPort}`];
  const token = randomUUID();
  const key = daemons.write(
    "service-account.key",
    generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs1", format: "pem" }),
  );
  daemons.run(tool("etcd"), {
    "data-dir": daemons.file("etcd"),
    "listen-client-urls": etcd,
    "advertise-client-urls": etcd,
    "listen-peer-urls": peer,
    "initial-advertise-peer-urls": peer,
    "initial-cluster": `default=${peer}`,
  });
  daemons.run(tool("kube-apiserver"), {
    "etcd-servers": etcd,
    "bind-address": "127.0.0.1",
    "advertise-address": "127.0.0.1",
    "secure-port": `${port ?? apiPort}`,
    "cert-dir": daemons.folder,
    "token-auth-file": daemons.write("tokens.csv", `${token},admin,admin,system:masters\n`),
    "client-ca-file": clientAuthority(daemons),
    "authorization-mode": "RBAC",
    "service-account-key-file": key,
    "service-account-signing-key-file": key,
    "service-account-issuer": "https://kubernetes.default.svc",
    "service-cluster-ip-range": "10.96.0.0/16",
    "allow-privileged": "true",
    // With no endpoints and this routing, the server never dials a webhook's or an APIService's cluster IP.
    "endpoint-reconciler-type": "none",
    "enable-aggregator-routing": "true",
    // No DNS knows a node's name.
    "kubelet-preferred-address-types": "InternalIP",
  });
  const kubeconfig = await daemons.until("kube-apiserver", () =>
    writeKubeconfig(daemons, `127.0.0.1:${port ?? apiPort}`, token),
  );
  const client = connect({ kubeconfig });
  await daemons.until("kube-apiserver", () => client.request("GET", "/readyz", { retry: false }));
  daemons.run(tool("kube-controller-manager"), {
    kubeconfig,
    "secure-port": "0",
    "leader-elect": "false",
    "service-account-private-key-file": key,
    "root-ca-file": daemons.file("apiserver.crt"),
    "flex-volume-plugin-dir": daemons.file("volume-plugins"),
    "kube-api-qps": "500",
    "kube-api-burst": "1000",
    controllers: process.env.SANDBOX_CONTROLLERS ?? "*",
  });
  await daemons.until("kube-controller-manager", () =>
    client.request("GET", "/api/v1/namespaces/default/serviceaccounts/default"),
  );
  return client;
}
