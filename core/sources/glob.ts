import * as fs from "node:fs";
import { createRequire } from "node:module";
import * as path from "node:path";
import type { Path } from "glob";
import { braceExpand } from "minimatch";

export const isManifestName = (file: string) => /\.(ya?ml|json)$/.test(file);

/** Undefined if nothing is there, or a link leads nowhere. */
export function statOf(file: string): fs.Stats | undefined {
  try {
    return fs.statSync(file);
  } catch {
    return undefined;
  }
}

/** Following a link to a folder above it would never end. */
function linksBack(folder: Path): boolean {
  const target = folder.isSymbolicLink() && folder.realpathSync()?.fullpath();
  for (let above = folder.parent; target && above; above = above.parent) {
    if (above.realpathSync()?.fullpath() === target) return true;
  }
  return false;
}

/** The order of a walk through sorted folders. */
const walkOrder = (file: string) => file.replaceAll(path.sep, "\0");

/**
 * The files that a pattern matches. What it matches and cannot be read is among them, so that the caller fails on it:
 * to skip a dangling link or a closed folder would prune the objects that were in it.
 */
export function expandGlob(pattern: string): string[] {
  const { globSync } = createRequire(__filename)("glob") as typeof import("glob");
  return braceExpand(pattern).flatMap((single) => {
    const unreadable: string[] = [];
    const childrenIgnored = (folder: Path) => {
      if (folder.name === "node_modules" && !single.includes("node_modules")) return true;
      if (statOf(folder.fullpath())?.isDirectory()) fs.accessSync(folder.fullpath(), fs.constants.R_OK);
      else if (folder.isSymbolicLink() && !path.extname(folder.name) && !statOf(folder.fullpath()))
        unreadable.push(path.isAbsolute(single) ? folder.fullpath() : folder.relative());
      return linksBack(folder);
    };
    const matches = globSync(single, { follow: true, nocase: false, ignore: { childrenIgnored } }).filter((file) => {
      const stats = statOf(file);
      return !stats || (!stats.isDirectory() && (!single.endsWith("*") || isManifestName(file)));
    });
    return [...matches, ...unreadable].sort((a, b) => (walkOrder(a) < walkOrder(b) ? -1 : 1));
  });
}
