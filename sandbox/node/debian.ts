import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import { UserError } from "../../core/model";
import { CACHE } from "../tools";

const PACKAGES = ["containerd", "runc", "containernetworking-plugins", "busybox-static", "iptables"];

/** Where the packages are unpacked. */
export const DEBIAN = path.join(CACHE, "tools", "debian");

function run(program: string, ...args: string[]): void {
  const { status, stdout, stderr } = spawnSync(program, args, { encoding: "utf8" });
  if (status !== 0) throw new UserError(`Could not get ${PACKAGES.join(", ")} from Debian:\n${stderr}${stdout}`);
}

/** Unpacks the container runtime into the cache, once, with the libraries that the host lacks. Nothing is installed. */
export function unpackDebianPackages(): void {
  if (fs.existsSync(DEBIAN)) return;
  console.error(`Unpacking ${PACKAGES.join(", ")}...`);
  fs.mkdirSync(path.dirname(DEBIAN), { recursive: true });
  const work = fs.mkdtempSync(`${DEBIAN}-`);
  try {
    // apt reads the host's sources, and keeps its lists and downloads here. The host's hooks would clean the host's cache.
    const config = path.join(work, "apt.conf");
    const settings = `Dir::State::Lists "${work}/lists"; Dir::Cache "${work}"; Debug::NoLocking "true";`;
    fs.writeFileSync(config, `${settings}\n#clear APT::Update;\n`);
    for (const folder of ["lists", "archives"]) fs.mkdirSync(path.join(work, folder, "partial"), { recursive: true });
    const apt = (...args: string[]) => run("apt-get", "-qq", "--config-file", config, ...args);
    apt("update");
    apt("install", "--download-only", "--reinstall", "--no-install-recommends", ...PACKAGES);
    for (const file of fs.readdirSync(path.join(work, "archives")).filter((name) => name.endsWith(".deb")))
      run("dpkg", "--extract", path.join(work, "archives", file), path.join(work, "root"));
    // Another run may have finished first.
    if (!fs.existsSync(DEBIAN)) fs.renameSync(path.join(work, "root"), DEBIAN);
  } finally {
    fs.rmSync(work, { recursive: true, force: true });
  }
}

/** The environment in which the unpacked programs find each other and their libraries. */
export function debianEnvironment(): NodeJS.ProcessEnv {
  const libraries = path.join(DEBIAN, "usr/lib", `${process.arch === "arm64" ? "aarch64" : "x86_64"}-linux-gnu`);
  const programs = ["usr/bin", "usr/sbin", "bin"].map((folder) => path.join(DEBIAN, folder));
  return {
    PATH: [...programs, process.env.PATH].join(path.delimiter),
    LD_LIBRARY_PATH: libraries,
    XTABLES_LIBDIR: path.join(libraries, "xtables"),
  };
}
