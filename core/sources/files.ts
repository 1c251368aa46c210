import { isUtf8 } from "node:buffer";
import * as fs from "node:fs";
import { createRequire } from "node:module";
import * as path from "node:path";
import { minimatch } from "minimatch";
import { UserError } from "../model/errors";
import { requireSome } from "./document";
import type { Source } from "./document";
import { expandGlob, isManifestName, statOf } from "./glob";
import { parseManifests } from "./yaml";
import { MAX_BYTES } from "./yaml-expander";

/** The text of a regular file. */
export function readText(file: string): string {
  const stats = statOf(file);
  if (!stats && fs.lstatSync(file).isSymbolicLink())
    throw new UserError(`${file} is a link to ${fs.readlinkSync(file)}, which is not there. Fix or remove the link.`);
  // Reading a pipe blocks until someone writes to it, and the second read of an up would find it empty.
  if (!stats?.isFile())
    throw new UserError(`${file} is not a regular file. If it is a pipe, save its output to a file and give that.`);
  if (stats.size > MAX_BYTES) throw new UserError(`${file} is larger than ${MAX_BYTES / 2 ** 20} MiB. Split it.`);

  const { decode, getBOMEncoding } = createRequire(__filename)("whatwg-encoding") as typeof import("whatwg-encoding");
  const bytes = fs.readFileSync(file);
  const text = decode(bytes, "UTF-8");
  if (getBOMEncoding(bytes)?.startsWith("UTF-16") || (isUtf8(bytes) && !text.includes("\0"))) return text;
  // kubectl would put U+FFFD in place of each bad byte, and say nothing.
  const line = text.split("\n").findIndex((content) => content.includes("\uFFFD") || content.includes("\0")) + 1;
  throw new UserError(`${file}:${line}: this is not UTF-8, nor UTF-16 with a byte order mark. Save the file as UTF-8.`);
}

function filesIn(folder: string, warn: (message: string) => void): string[] {
  const entries = fs
    .readdirSync(folder)
    .sort()
    .map((name) => path.join(folder, name));
  const nested = entries.find(
    (entry) =>
      statOf(entry)?.isDirectory() &&
      !/^\.|^node_modules$/.test(path.basename(entry)) &&
      fs.readdirSync(entry).some(isManifestName),
  );
  if (nested)
    warn(
      `${nested} is not read: as with kubectl, a folder means the files directly in it. For all of them, write ${path.join(folder, "**")}.`,
    );
  return entries.filter((entry) => isManifestName(entry) && !statOf(entry)?.isDirectory());
}

/** Reads files, folders and globs, each file once. An entry that starts with `!` leaves files out. */
export function readFiles(entries: readonly string[], warn: (message: string) => void): Source[] {
  const excluded = entries.filter((entry) => entry.startsWith("!")).map((entry) => path.normalize(entry.slice(1)));
  const read = new Map<string, Source[]>();
  const readOnce = (file: string) => {
    const sources = read.get(path.resolve(file)) ?? parseManifests(readText(file), file);
    read.set(path.resolve(file), sources);
    return sources;
  };
  try {
    for (const entry of entries.filter((candidate) => !candidate.startsWith("!"))) {
      const stats = statOf(entry);
      const found = stats ? (stats.isDirectory() ? filesIn(entry, warn) : [entry]) : expandGlob(entry);
      if (found.length === 0)
        throw new UserError(`${entry} matches no manifest file in ${process.cwd()}. Check the path or the pattern.`);
      const files = found.filter(
        (file) => !excluded.some((pattern) => minimatch(path.normalize(file), pattern, { dot: true })),
      );
      if (files.length > 0) requireSome(files.flatMap(readOnce), entry);
    }
  } catch (error) {
    const { code, path: file } = error as NodeJS.ErrnoException;
    throw code && file ? new UserError(`Cannot read ${file} (${code}). Check that it exists and may be read.`) : error;
  }
  return requireSome([...read.values()].flat(), "`files`");
}
