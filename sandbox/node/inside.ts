// Runs in the node's namespaces. When it ends, so does everything else in them.
import { execFileSync } from "node:child_process";
import * as net from "node:net";
import * as path from "node:path";
import { pipeline } from "node:stream";
import type { Client } from "../../core/kube";
import { describeError } from "../../core/model";
import { startControlPlane } from "../control-plane";
import { Daemons } from "../daemons";
import { tool } from "../tools";
import { DEBIAN } from "./debian";
import { buildImages, PAUSE_IMAGE } from "./images";
import { isolate, NODE_IP, NODE_NAME } from "./isolate";

const POD_RANGE = "10.244.0.0/22";

async function startContainerd(daemons: Daemons): Promise<void> {
  const ipam = { type: "host-local", subnet: POD_RANGE, routes: [{ dst: "0.0.0.0/0" }] };
  const plugins = [{ type: "bridge", bridge: "cni0", isGateway: true, hairpinMode: true, ipam }];
  daemons.write("cni/pods.conflist", JSON.stringify({ cniVersion: "1.0.0", name: "pods", plugins }));
  // These would write to /opt, or load kernel modules.
  const unused = ["aufs", "btrfs", "zfs", "devmapper"].map((name) => `io.containerd.snapshotter.v1.${name}`);
  const config = `version = 2
disabled_plugins = ${JSON.stringify(["io.containerd.internal.v1.opt", ...unused])}
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "${PAUSE_IMAGE}"
  restrict_oom_score_adj = true
  disable_apparmor = true
  disable_hugetlb_controller = true
[plugins."io.containerd.grpc.v1.cri".cni]
  bin_dir = "${path.join(DEBIAN, "usr/lib/cni")}"
  conf_dir = "${daemons.file("cni")}"
`;
  daemons.run("containerd", { config: daemons.write("containerd.toml", config) });
  const args = ["--namespace", "k8s.io", "images", "import", buildImages(daemons.file("images"))];
  await daemons.until("containerd", () => execFileSync("ctr", args, { stdio: "pipe" }));
}

function startKubelet(daemons: Daemons): void {
  const config = {
    apiVersion: "kubelet.config.k8s.io/v1beta1",
    kind: "KubeletConfiguration",
    containerRuntimeEndpoint: "unix:///run/containerd/containerd.sock",
    // Only the namespace can reach it.
    authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
    authorization: { mode: "AlwaysAllow" },
    cgroupDriver: "cgroupfs",
    enforceNodeAllocatable: [],
    protectKernelDefaults: true,
    oomScoreAdj: 0,
    maxOpenFiles: 20_000,
    maxPods: 250,
    failSwapOn: false,
    // Nothing serves this address, but without one every pod gets a warning.
    clusterDNS: ["10.96.0.10"],
    clusterDomain: "cluster.local",
    resolvConf: daemons.write("resolv.conf", ""),
    // The host's full disk is no reason to evict pods, or to remove images that cannot be pulled again.
    imageGCHighThresholdPercent: 100,
    evictionHard: { "memory.available": "1Mi" },
    volumePluginDir: daemons.file("volume-plugins"),
    // Lets it go on where it may not change the host's settings.
    featureGates: { KubeletInUserNamespace: true },
  };
  const common = { kubeconfig: daemons.file("kubeconfig"), "hostname-override": NODE_NAME };
  daemons.run(tool("kubelet"), {
    ...common,
    config: daemons.write("kubelet.json", JSON.stringify(config)),
    "node-ip": NODE_IP,
  });
  daemons.run(tool("kube-proxy"), {
    ...common,
    "proxy-mode": "iptables",
    "cluster-cidr": POD_RANGE,
    // Zero leaves the host's settings alone.
    "conntrack-max-per-core": "0",
    "conntrack-tcp-timeout-established": "0",
    "conntrack-tcp-timeout-close-wait": "0",
    "oom-score-adj": "0",
  });
}

async function expectSchedulable(client: Client): Promise<void> {
  type Node = { spec: { taints?: unknown[] } };
  const { spec } = await client.request<Node>("GET", `/api/v1/nodes/${NODE_NAME}`);
  if (spec.taints?.length) throw new Error("the node is not ready");
}

async function start(daemons: Daemons, door: net.Server): Promise<void> {
  isolate(daemons);
  // The API server has the same port inside and outside, so one kubeconfig serves both.
  const { port } = door.address() as net.AddressInfo;
  door.on("connection", (outside) => {
    const inside = net.connect({ port, host: "127.0.0.1", noDelay: true });
    pipeline(outside.setNoDelay(), inside, outside, () => undefined);
  });
  const [client] = await Promise.all([startControlPlane(daemons, port), startContainerd(daemons)]);
  daemons.run(tool("kube-scheduler"), {
    kubeconfig: daemons.file("kubeconfig"),
    "secure-port": "0",
    "leader-elect": "false",
  });
  startKubelet(daemons);
  await daemons.until("kubelet", () => expectSchedulable(client));
}

const folder = process.argv[2];
if (!folder) throw new Error("The node needs the sandbox's folder as its argument.");

process.on("disconnect", () => process.exit());
process.once("message", (_message, door) => {
  start(new Daemons(folder), door as net.Server).then(
    () => process.send?.({}),
    (error: unknown) => process.send?.({ error: describeError(error) }),
  );
});
