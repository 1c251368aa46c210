// Names the files of an import, and writes all of them or none.
import * as fs from "node:fs";
import * as path from "node:path";
import { firstFew, UserError } from "../model/errors";
import type { Ref } from "../model/object";

export interface OutputFile {
  readonly file: string;
  readonly text: string;
  /** Only its owner may read it. */
  readonly secret: boolean;
}

/** A file's name may have 255 bytes, and an object's 253. */
const LONGEST_STEM = 200;

/** Gives names such as `deployment-web.yaml`, which differ also on a file system that ignores case. */
export function fileNamer(): (ref: Ref) => string {
  const taken = new Set<string>();
  return ({ kind, name }) => {
    const stem = `${kind}-${name}`
      .toLowerCase()
      .replace(/[^a-z0-9.-]+/g, "-")
      .slice(0, LONGEST_STEM);
    let unique = stem;
    for (let count = 2; taken.has(unique); count++) unique = `${stem}-${count}`;
    taken.add(unique);
    return `${unique}.yaml`;
  };
}

export function writeNewFiles(files: readonly OutputFile[]): void {
  const done: string[] = [];
  try {
    const existing = files.map(({ file }) => file).filter((file) => fs.lstatSync(file, { throwIfNoEntry: false }));
    if (existing.length > 0) {
      throw new UserError(
        `Nothing was written, since ${firstFew(existing)} ${existing.length > 1 ? "exist" : "exists"} already. ` +
          "Give another folder with --out, or name only the objects that are missing.",
      );
    }
    for (const { file, text, secret } of files) {
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.writeFileSync(file, text, { flag: "wx", mode: secret ? 0o600 : 0o666 });
      done.push(file);
    }
  } catch (error) {
    if (error instanceof UserError) throw error;
    for (const file of done) fs.rmSync(file);
    throw new UserError(`Nothing was written: ${(error as Error).message}. Check --out.`);
  }
}
