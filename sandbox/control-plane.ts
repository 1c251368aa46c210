import { execFileSync, spawn } from "node:child_process";
import type { ChildProcess } from "node:child_process";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import * as net from "node:net";
import * as path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "../core/kube";
import type { Client } from "../core/kube";
import { UserError } from "../core/model";
import { tool } from "./tools";

async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => net.createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => (server.address() as net.AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

/** etcd, kube-apiserver and kube-controller-manager on loopback, with all their files in one folder. */
export class ControlPlane {
  private readonly children: ChildProcess[] = [];
  private readonly token = randomUUID();

  constructor(private readonly folder: string) {}

  async start(): Promise<Client> {
    const [etcdPort, peerPort, apiPort] = await freePorts(3);
    const [etcd, peer] = [`http://127.0.0.1:${etcdPort}`, `http://127.0.0.1:${peerPort}`];
    const key = this.write(
      "service-account.key",
      generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs1", format: "pem" }),
    );
    this.run("etcd", {
      "data-dir": this.file("etcd"),
      "listen-client-urls": etcd,
      "advertise-client-urls": etcd,
      "listen-peer-urls": peer,
      "initial-advertise-peer-urls": peer,
      "initial-cluster": `default=${peer}`,
    });
    this.run("kube-apiserver", {
      "etcd-servers": etcd,
      "bind-address": "127.0.0.1",
      "advertise-address": "127.0.0.1",
      "secure-port": `${apiPort}`,
      "cert-dir": this.folder,
      "token-auth-file": this.write("tokens.csv", `${this.token},admin,admin,system:masters\n`),
      "client-ca-file": this.clientAuthority(),
      "authorization-mode": "RBAC",
      "service-account-key-file": key,
      "service-account-signing-key-file": key,
      "service-account-issuer": "https://kubernetes.default.svc",
      "service-cluster-ip-range": "10.96.0.0/16",
      "allow-privileged": "true",
      // With no endpoints and this routing, the server never dials a webhook's or an APIService's cluster IP.
      "endpoint-reconciler-type": "none",
      "enable-aggregator-routing": "true",
    });
    const kubeconfig = await this.until(() => this.writeKubeconfig(`127.0.0.1:${apiPort}`));
    const client = connect({ kubeconfig });
    await this.until(() => client.request("GET", "/readyz", { retry: false }));
    this.run("kube-controller-manager", {
      kubeconfig,
      "secure-port": "0",
      "leader-elect": "false",
      "service-account-private-key-file": key,
      "root-ca-file": this.file("apiserver.crt"),
      "kube-api-qps": "500",
      "kube-api-burst": "1000",
      controllers: process.env.SANDBOX_CONTROLLERS ?? "*",
    });
    await this.until(() => client.request("GET", "/api/v1/namespaces/default/serviceaccounts/default"));
    return client;
  }

  async stop(): Promise<void> {
    const running = this.children.filter((child) => child.exitCode === null && child.signalCode === null);
    // Nothing here is worth a graceful stop, which takes the API server up to a minute.
    for (const child of running) child.kill("SIGKILL");
    await Promise.all(running.map((child) => once(child, "exit")));
  }

  /** Lets tests sign client certificates. */
  private clientAuthority(): string {
    const [cert, key] = [this.file("client-ca.crt"), this.file("client-ca.key")];
    const args = [
      "req",
      "-x509",
      "-newkey",
      "rsa:2048",
      "-nodes",
      "-subj",
      "/CN=sandbox",
      "-keyout",
      key,
      "-out",
      cert,
    ];
    execFileSync(tool("openssl"), args, { stdio: "ignore" });
    return cert;
  }

  private writeKubeconfig(address: string): string {
    fs.accessSync(this.file("apiserver.key"));
    const ca = fs.readFileSync(this.file("apiserver.crt"), "base64");
    const config = {
      apiVersion: "v1",
      kind: "Config",
      "current-context": "sandbox",
      clusters: [{ name: "sandbox", cluster: { server: `https://${address}`, "certificate-authority-data": ca } }],
      users: [{ name: "admin", user: { token: this.token } }],
      contexts: [{ name: "sandbox", context: { cluster: "sandbox", user: "admin" } }],
    };
    return this.write("kubeconfig", JSON.stringify(config));
  }

  private run(name: "etcd" | "kube-apiserver" | "kube-controller-manager", flags: Record<string, string>): void {
    const log = fs.openSync(this.file(`${name}.log`), "w");
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    this.children.push(spawn(tool(name), args, { stdio: ["ignore", log, log] }));
  }

  private async until<T>(attempt: () => T | Promise<T>): Promise<T> {
    for (const deadline = Date.now() + 90_000; ; await sleep(100)) {
      try {
        return await attempt();
      } catch (error) {
        const dead = this.children.find((child) => child.exitCode !== null);
        if (!dead && Date.now() < deadline) continue;
        const name = path.basename(dead?.spawnfile ?? "kube-apiserver");
        const log = fs.readFileSync(this.file(`${name}.log`), "utf8").slice(-2000);
        throw new UserError(`${name} did not start (${(error as Error).message}). Its log ends:\n${log}`);
      }
    }
  }

  private file(name: string): string {
    return path.join(this.folder, name);
  }

  private write(name: string, content: string | Buffer): string {
    fs.writeFileSync(this.file(name), content, { mode: 0o600 });
    return this.file(name);
  }
}
