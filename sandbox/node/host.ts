import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import * as os from "node:os";
import { findOnPath, ROOT } from "../tools";
import { hierarchies } from "./cgroups";

export const NEW_NAMESPACES = ["--net", "--mount", "--pid", "--uts", "--ipc", "--cgroup", "--fork", "--mount-proc"];

/** The node has folders of its own at these paths, which hide the host's. */
export const PRIVATE_FOLDERS = ["/run", "/var/lib", "/var/log"];

const CONTROLLERS = ["cpu", "cpuacct", "cpuset", "memory", "devices", "freezer", "pids"];

function isWritable(folder: string): boolean {
  try {
    fs.accessSync(folder, fs.constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

function missing(): string[] {
  if (process.platform !== "linux") return ["Linux"];
  const needs = ["unshare", "nsenter", "mount", "tar", "apt-get", "dpkg"]
    .filter((program) => !findOnPath(program))
    .map((program) => `the program ${program}`);
  const isRoot = process.getuid?.() === 0;
  if (!isRoot) needs.push("root");
  else if (spawnSync("unshare", [...NEW_NAMESPACES, "true"]).status) needs.push("the right to create namespaces");

  const usable = hierarchies().filter(({ own }) => !isRoot || isWritable(own));
  const absent = CONTROLLERS.filter((name) => !usable.some(({ controllers }) => controllers.includes(name)));
  if (absent.length > 0) needs.push(`writable cgroup v1 controllers (${absent.join(", ")})`);

  for (const used of [ROOT, os.tmpdir(), process.execPath]) {
    const hiding = PRIVATE_FOLDERS.find((folder) => used.startsWith(`${folder}/`));
    if (hiding) needs.push(`${used} to be outside ${hiding}`);
  }
  return needs;
}

/** What keeps this host from running a real node, as a sentence. */
export function whyNoNode(): string | undefined {
  const needs = missing();
  return needs.length > 0 ? `This host cannot run a real node. It needs ${needs.join("; ")}.` : undefined;
}
