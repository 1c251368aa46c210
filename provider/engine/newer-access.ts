// `pulumi destroy --run-program` runs the program for its fresh credentials, and then gives a delete the old inputs. So
// the program passes them on itself. They are encrypted with the kubeconfig that they replace, which only the stack's
// key reveals.
import { createCipheriv, createDecipheriv, createHash, randomBytes } from "node:crypto";
import type { Access } from "../../core/model";
import type { NoteFile } from "./note-file";
import { openRunFile, runFilesAt, stemFor } from "./run-files";

const TOPIC = "access";
const CIPHER = "aes-256-gcm";

/** A resource as its state has it. */
export interface StoredAccess {
  readonly owner: string;
  readonly kubeconfig: string;
}

interface SealedAccess {
  readonly owner: string;
  readonly iv: string;
  readonly tag: string;
  readonly text: string;
}

const keyFor = ({ owner, kubeconfig }: StoredAccess) => createHash("sha256").update(`${owner} ${kubeconfig}`).digest();

function seal(stored: StoredAccess, newer: Access): SealedAccess {
  const iv = randomBytes(12);
  const cipher = createCipheriv(CIPHER, keyFor(stored), iv);
  const text = cipher.update(JSON.stringify(newer), "utf8", "hex") + cipher.final("hex");
  return { owner: stored.owner, iv: iv.toString("hex"), tag: cipher.getAuthTag().toString("hex"), text };
}

/** Undefined if it was sealed for another state, by an earlier run. */
function unseal(stored: StoredAccess, { iv, tag, text }: SealedAccess): Access | undefined {
  const decipher = createDecipheriv(CIPHER, keyFor(stored), Buffer.from(iv, "hex")).setAuthTag(Buffer.from(tag, "hex"));
  try {
    return JSON.parse(decipher.update(text, "hex", "utf8") + decipher.final("utf8")) as Access;
  } catch {
    return undefined;
  }
}

/** For the program. */
export function newerAccessWriter(engineAddress: string): (stored: StoredAccess, newer: Access) => void {
  let file: NoteFile<SealedAccess> | undefined;
  return (stored, newer) => (file ??= openRunFile(engineAddress, TOPIC)).append([seal(stored, newer)]);
}

/** For the provider. Pulumi deletes after the program's end, so the first read has everything. */
export function newerAccessReader(engineAddress: string): (stored: StoredAccess) => Access | undefined {
  let notes: SealedAccess[] | undefined;
  return (stored) => {
    notes ??= runFilesAt<SealedAccess>(stemFor(engineAddress), TOPIC).flatMap((file) => file.take());
    const note = notes.find(({ owner }) => owner === stored.owner);
    return note && unseal(stored, note);
  };
}
