import * as fs from "node:fs";
import * as path from "node:path";

export interface Hierarchy {
  /** As the options of its mount. */
  readonly controllers: string[];
  readonly mountPoint: string;
  /** The folder of the cgroup that this process is in. */
  readonly own: string;
}

/** The hierarchies of cgroup v1. */
export function hierarchies(): Hierarchy[] {
  const lines = fs.readFileSync("/proc/self/cgroup", "utf8").matchAll(/^\d+:([^:]+):(.*)$/gm);
  return [...lines].map(([, names = "", group = ""]) => {
    const mountPoint = path.join("/sys/fs/cgroup", names.replace("name=", ""));
    return { controllers: names.split(","), mountPoint, own: path.join(mountPoint, group) };
  });
}

/** Creates a child of our own cgroup in each hierarchy, so the limits that we are under hold for the node too. */
export function createCgroups(name: string): string[] {
  return hierarchies().map(({ controllers, own }) => {
    const group = path.join(own, name);
    fs.mkdirSync(group);
    if (controllers.includes("cpuset")) {
      for (const file of ["cpuset.cpus", "cpuset.mems"])
        fs.writeFileSync(path.join(group, file), fs.readFileSync(path.join(own, file)));
    }
    // By default a group gets the processor time of one program, and this one holds a whole cluster.
    if (controllers.includes("cpu")) fs.writeFileSync(path.join(group, "cpu.shares"), `${6 * 1024}`);
    return group;
  });
}

function removeTree(group: string): void {
  for (const entry of fs.readdirSync(group, { withFileTypes: true }))
    if (entry.isDirectory()) removeTree(path.join(group, entry.name));
  fs.rmdirSync(group);
}

/** Throws while a process is still in one of them. */
export function removeCgroups(name: string): void {
  for (const { own } of hierarchies()) if (fs.existsSync(path.join(own, name))) removeTree(path.join(own, name));
}
