import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import { UserError } from "../core/model";

/** The checkout. This file runs from dist/sandbox. */
export const ROOT = path.resolve(__dirname, "../..");
export const CACHE = path.join(ROOT, ".cache");

const pinnedKubernetes = process.env.SANDBOX_KUBERNETES;
const kubernetes = pinnedKubernetes ?? "1.34.3";

const PACKAGES = {
  etcd: "etcd",
  "kube-apiserver": `kubernetes-server=${kubernetes}`,
  "kube-controller-manager": `kubernetes-server=${kubernetes}`,
  "kube-scheduler": `kubernetes-server=${kubernetes}`,
  "kube-proxy": `kubernetes-server=${kubernetes}`,
  kubelet: `kubernetes-server=${kubernetes}`,
  kubectl: "kubernetes-client=1.34.3",
  pulumi: "pulumi-core=3.125.0",
  kustomize: "kustomize=5.8.1",
  helm: "kubernetes-helm",
  actionlint: "actionlint",
  openssl: "openssl",
  tofu: "opentofu",
};
export type Tool = keyof typeof PACKAGES;

export function findOnPath(program: string): string | undefined {
  return (process.env.PATH ?? "")
    .split(path.delimiter)
    .map((folder) => path.join(folder, program))
    .find((file) => fs.statSync(file, { throwIfNoEntry: false })?.isFile());
}

/** Installs one conda-forge package into the cache, once, and returns its prefix. */
export function installPackage(spec: string): string {
  const prefix = path.join(CACHE, "tools", spec.replace(/[^\w.-]+/g, "-"));
  const done = path.join(prefix, ".installed");
  if (fs.existsSync(done)) return prefix;

  const installer = ["micromamba", "mamba", "conda"].map(findOnPath).find(Boolean);
  if (!installer) {
    throw new UserError(
      `The sandbox needs ${spec} from conda-forge, and none of micromamba, mamba and conda is on PATH.\n` +
        "Install micromamba (https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html), " +
        `or put these programs on PATH yourself: ${Object.keys(PACKAGES).join(", ")}.`,
    );
  }
  console.error(`Installing ${spec}...`);
  fs.rmSync(prefix, { recursive: true, force: true });
  const args = ["create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "-c", "conda-forge", spec];
  const result = spawnSync(installer, args, { encoding: "utf8" });
  if (result.status !== 0) throw new UserError(`Could not install ${spec}:\n${result.stderr}${result.stdout}`);
  fs.writeFileSync(done, "");
  return prefix;
}

/** The path of a program: the one on PATH, or else conda-forge's. */
export function tool(name: Tool): string {
  const pinned = pinnedKubernetes !== undefined && PACKAGES[name].startsWith("kubernetes-server");
  return (pinned ? undefined : findOnPath(name)) ?? path.join(installPackage(PACKAGES[name]), "bin", name);
}
