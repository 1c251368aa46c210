// Furnishes the node's new namespaces. Nothing here may run in the host's.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import type { Daemons } from "../daemons";
import { hierarchies } from "./cgroups";
import { DEBIAN } from "./debian";
import { PRIVATE_FOLDERS } from "./host";

export const NODE_NAME = "node";
export const NODE_IP = "10.77.0.1";

/** The kubelet would set these for the whole host, so it is shown plain files that have them already. */
const KERNEL_SETTINGS = {
  "vm/overcommit_memory": 1,
  "vm/panic_on_oom": 0,
  "kernel/panic": 10,
  "kernel/panic_on_oops": 1,
  "kernel/keys/root_maxkeys": 1_000_000,
  "kernel/keys/root_maxbytes": 25_000_000,
};

const mount = (...args: string[]) => execFileSync("mount", ["--no-mtab", ...args]);
const busybox = (line: string) => execFileSync("busybox", line.split(" "));

function mountFolders(daemons: Daemons): void {
  for (const folder of PRIVATE_FOLDERS) {
    const own = daemons.file(path.join("root", folder));
    fs.mkdirSync(own, { recursive: true });
    mount("--bind", own, folder);
  }
}

/** Mounted anew, /sys shows this network, and each cgroup hierarchy starts at the node's own group. */
function mountSys(): void {
  execFileSync("umount", ["--no-mtab", "--recursive", "/sys/fs/cgroup"]);
  mount("-t", "sysfs", "sysfs", "/sys");
  mount("-t", "tmpfs", "tmpfs", "/sys/fs/cgroup");
  for (const { controllers, mountPoint } of hierarchies()) {
    fs.mkdirSync(mountPoint);
    const options = controllers.map((name) => (name.startsWith("name=") ? `none,${name}` : name));
    mount("-t", "cgroup", "-o", options.join(","), "cgroup", mountPoint);
  }
  mount("-o", "remount,bind,ro", "/sys");
}

/** Only net/ belongs to the namespace, so the rest of /proc/sys becomes read-only. */
function protectKernelSettings(daemons: Daemons): void {
  mount("--bind", "/proc/sys", "/proc/sys");
  mount("--bind", "/proc/sys/net", "/proc/sys/net");
  mount("-o", "remount,bind,ro", "/proc/sys");
  for (const [name, value] of Object.entries(KERNEL_SETTINGS))
    mount("--bind", daemons.write(`sysctl/${name}`, `${value}\n`), `/proc/sys/${name}`);
}

function createNetwork(daemons: Daemons): void {
  busybox(`hostname ${NODE_NAME}`);
  busybox("ip link add eth0 type veth");
  busybox(`ip address add ${NODE_IP}/24 dev eth0`);
  for (const link of ["lo", "eth0", "veth0"]) busybox(`ip link set ${link} up`);
  // It leads nowhere, but a Service's address needs a route before iptables can rewrite it.
  busybox("ip route add default dev eth0");

  // Debian links these names when the package is installed.
  const bin = daemons.file("iptables");
  fs.mkdirSync(bin);
  for (const name of ["iptables", "ip6tables"].flatMap((base) => [base, `${base}-save`, `${base}-restore`]))
    fs.symlinkSync(path.join(DEBIAN, "usr/sbin/xtables-legacy-multi"), path.join(bin, name));
  process.env.PATH = `${bin}${path.delimiter}${process.env.PATH}`;
}

export function isolate(daemons: Daemons): void {
  // A new network has no address yet, not even on loopback.
  if (process.ppid !== 1 || Object.keys(os.networkInterfaces()).length > 0)
    throw new Error("The node must start in namespaces of its own.");
  mountFolders(daemons);
  mountSys();
  protectKernelSettings(daemons);
  // The kubelet wants shared mounts. unshare has made them private, so they are shared only inside.
  mount("--make-rshared", "/");
  createNetwork(daemons);
}
