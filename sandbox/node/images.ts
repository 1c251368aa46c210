import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import * as path from "node:path";
import { findOnPath } from "../tools";

export const PAUSE_IMAGE = "localhost/pause:1";

const SERVE = "trap exit TERM; echo v$VERSION > /tmp/index.html; httpd -f -p 8080 -h /tmp & wait";

/** All are busybox. localhost/app answers on port 8080 with its tag, as in "v1". */
const IMAGES = [
  { name: PAUSE_IMAGE, version: 1, script: "trap exit TERM; sleep 999999 & wait" },
  ...[1, 2, 3].map((version) => ({ name: `localhost/app:${version}`, version, script: SERVE })),
];

/** Returns the digest of layer.tar. */
function writeLayer(folder: string): string {
  const root = path.join(folder, "root");
  for (const name of ["bin", "etc", "tmp"]) fs.mkdirSync(path.join(root, name), { recursive: true });
  fs.chmodSync(path.join(root, "tmp"), 0o1777);
  fs.copyFileSync(findOnPath("busybox") ?? "busybox", path.join(root, "bin/busybox"));
  for (const applet of execFileSync("busybox", ["--list"], { encoding: "utf8" }).trim().split("\n"))
    if (applet !== "busybox") fs.symlinkSync("busybox", path.join(root, "bin", applet));
  const layer = path.join(folder, "layer.tar");
  execFileSync("tar", ["-C", root, "-cf", layer, "."]);
  return `sha256:${createHash("sha256").update(fs.readFileSync(layer)).digest("hex")}`;
}

/** Writes the images as one archive in the format of `docker save`, and returns its path. */
export function buildImages(folder: string): string {
  const layer = writeLayer(folder);
  const manifest = IMAGES.map(({ name, version, script }, index) => {
    const config = {
      architecture: process.arch === "x64" ? "amd64" : process.arch,
      os: "linux",
      config: { Env: ["PATH=/bin", `VERSION=${version}`], Cmd: ["sh", "-c", script] },
      rootfs: { type: "layers", diff_ids: [layer] },
    };
    fs.writeFileSync(path.join(folder, `${index}.json`), JSON.stringify(config));
    return { Config: `${index}.json`, RepoTags: [name], Layers: ["layer.tar"] };
  });
  fs.writeFileSync(path.join(folder, "manifest.json"), JSON.stringify(manifest));
  const archive = path.join(folder, "images.tar");
  const files = ["manifest.json", "layer.tar", ...manifest.map(({ Config }) => Config)];
  execFileSync("tar", ["-C", folder, "-cf", archive, ...files]);
  return archive;
}
