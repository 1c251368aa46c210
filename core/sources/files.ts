import { isUtf8 } from "node:buffer";
import * as fs from "node:fs";
import * as path from "node:path";
import { Minimatch, minimatch } from "minimatch";
import { UserError } from "../model/errors";
import { requireSome } from "./document";
import type { Source } from "./document";
import { parseManifests } from "./yaml";
import { MOST_BYTES } from "./yaml-expander";

const isManifestName = (file: string) => /\.(ya?ml|json)$/.test(file);

function statOf(file: string): fs.Stats | undefined {
  try {
    return fs.statSync(file);
  } catch {
    return undefined;
  }
}

function decode(bytes: Buffer, file: string): string {
  const bom = bytes.subarray(0, 2).toString("hex");
  if (bom === "fffe" || bom === "feff") return new TextDecoder(bom === "fffe" ? "utf-16le" : "utf-16be").decode(bytes);
  const text = bytes.toString();
  if (isUtf8(bytes) && !text.includes("\0")) return text;
  // kubectl would put U+FFFD in place of each bad byte, and say nothing.
  const line = text.split("\n").findIndex((content) => content.includes("\uFFFD") || content.includes("\0")) + 1;
  throw new UserError(`${file}:${line}: this is not UTF-8, nor UTF-16 with a byte order mark. Save the file as UTF-8.`);
}

function readFile(file: string): Source[] {
  if (fs.statSync(file).size > MOST_BYTES)
    throw new UserError(`${file} is larger than ${MOST_BYTES / 2 ** 20} MiB. Split it.`);
  return parseManifests(decode(fs.readFileSync(file), file), file);
}

function expandGlob(pattern: string): string[] {
  return new Minimatch(pattern).globSet.flatMap((single) => {
    const parts = single.split("/");
    const fixed = parts.findIndex((part) => new Minimatch(part).hasMagic());
    if (fixed < 0) return statOf(single)?.isFile() ? [single] : [];
    const matcher = new Minimatch(parts.slice(fixed).join("/"));
    const base = fixed === 0 ? "." : parts.slice(0, fixed).join("/") || "/";
    const visit = (inside: string, ancestors: string[]): string[] => {
      const folder = path.join(base, inside);
      // A link back to a folder above would never end.
      if (!statOf(folder)?.isDirectory() || ancestors.includes(fs.realpathSync(folder))) return [];
      return fs
        .readdirSync(folder)
        .sort()
        .flatMap((name) => {
          const relative = inside ? `${inside}/${name}` : name;
          const file = path.join(base, relative);
          if (statOf(file)?.isFile())
            return matcher.match(relative) && (!single.endsWith("*") || isManifestName(name)) ? [file] : [];
          return name !== "node_modules" && matcher.match(relative, true)
            ? visit(relative, [...ancestors, fs.realpathSync(folder)])
            : [];
        });
    };
    return visit("", []);
  });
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
  try {
    for (const entry of entries.filter((candidate) => !candidate.startsWith("!"))) {
      const stats = statOf(entry);
      const found = stats ? (stats.isDirectory() ? filesIn(entry, warn) : [entry]) : expandGlob(entry);
      if (found.length === 0)
        throw new UserError(`${entry} matches no manifest file in ${process.cwd()}. Check the path or the pattern.`);
      const files = found.filter(
        (file) => !excluded.some((pattern) => minimatch(path.normalize(file), pattern, { dot: true })),
      );
      for (const file of files) if (!read.has(path.resolve(file))) read.set(path.resolve(file), readFile(file));
      if (files.length > 0)
        requireSome(
          files.flatMap((file) => read.get(path.resolve(file))!),
          entry,
        );
    }
  } catch (error) {
    const { code, path: file } = error as NodeJS.ErrnoException;
    throw code && file ? new UserError(`Cannot read ${file} (${code}). Check that it exists and may be read.`) : error;
  }
  return requireSome([...read.values()].flat(), "`files`");
}
