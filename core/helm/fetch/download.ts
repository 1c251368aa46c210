// A chart of an exact version is downloaded once, and kept in Helm's cache folder.
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import * as path from "node:path";
import { digestOf } from "../../model/leaves";
import { metadataOf, readArchive } from "../render/chart";
import type { ChartFiles } from "../render/chart";
import { describeAddress, isPinnedTo, withoutEndSlash } from "./address";
import type { Address } from "./address";
import { helmSetting } from "./helm-settings";
import { pull } from "./pull";

export interface Download {
  readonly archive: string;
  readonly files: ChartFiles;
  readonly name: string;
  readonly version: string;
  /** The address can mean no other version. */
  readonly pinned: boolean;
}

function open(archive: string, address: Address): Download {
  const files = readArchive(fs.readFileSync(archive), describeAddress(address));
  const { name, version } = metadataOf(files);
  return { archive, files, name, version, pinned: isPinnedTo(address, version) };
}

function openIfKept(file: string, address: Address): Download | undefined {
  try {
    const kept = open(file, address);
    return kept.pinned ? kept : undefined;
  } catch {
    return undefined;
  }
}

function keep(archive: string, file: string): void {
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
    // Another run may be reading it.
    const unfinished = `${file}.${randomUUID()}`;
    fs.copyFileSync(archive, unfinished);
    fs.renameSync(unfinished, file);
  } catch {
    // With a home folder that cannot be written, each run downloads the chart.
  }
}

export async function download(address: Address, scratch: string): Promise<Download> {
  const key = [withoutEndSlash(address.url), address.kind === "repository" && address.name, address.version];
  const file = path.join(await helmSetting("HELM_CACHE_HOME"), "kubesteady", `${digestOf(JSON.stringify(key))}.tgz`);
  const kept = openIfKept(file, address);
  if (kept) return kept;
  const fetched = open(await pull(address, scratch), address);
  if (fetched.pinned) keep(fetched.archive, file);
  return fetched;
}
