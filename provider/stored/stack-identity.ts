// The stack label is only a name, which an unrelated stack may have too. So an owner label says where it was made:
// `<backend>-<lineage>-<random>`. The backend outlasts a destroy, and the lineage a move to another backend.
import { createHash, randomBytes } from "node:crypto";
import type { MadeHere } from "../../core/model";
import type { Deployment } from "./deployment";

export interface StackIdentity {
  /** As `pulumi whoami` says it. */
  readonly backendUrl?: string;
  readonly lineage?: string;
  /** The owner labels in its state. */
  readonly owners: readonly string[];
}

const NOT_KNOWN = "0";

const digest = (text: string) => createHash("sha256").update(text).digest("hex").slice(0, 8);

/** On Pulumi Cloud the URL ends in the user's name, and a database's may start with it. */
const withoutUser = (url: string) => (/^https?:/.test(url) ? new URL(url).origin : url.replace(/\/\/[^/]*@/, "//"));

/** When Pulumi made the stack's root resource, to the nanosecond. An export, an import and a rename keep it. */
export function lineageOf({ deployment }: Deployment): string | undefined {
  return deployment?.resources?.find(({ type, parent }) => type === "pulumi:pulumi:Stack" && !parent)?.created;
}

const originOf = ({ backendUrl, lineage }: StackIdentity) =>
  [backendUrl && withoutUser(backendUrl), lineage].map((part) => (part ? digest(part) : NOT_KNOWN));

export function newOwner(identity?: StackIdentity): string {
  return [...(identity ? originOf(identity) : []), randomBytes(8).toString("hex")].join("-");
}

/** Whether this stack made an owner label. Undefined if there is no telling. */
export function madeBy(identity: StackIdentity, owner: string): MadeHere {
  const [backend, lineage] = owner.split("-").slice(0, -1);
  if (!backend) return undefined;
  const [ownBackend, ownLineage] = originOf(identity);
  const compare = (a?: string, b?: string) => (!a || a === NOT_KNOWN || b === NOT_KNOWN ? undefined : a === b);
  const [sameBackend, sameLineage] = [compare(backend, ownBackend), compare(lineage, ownLineage)];
  if (sameBackend || sameLineage) return "yes";
  if (lineage) return sameBackend === false ? "no" : undefined;

  // Release 0.1.0 wrote `<backend>-<random>`, with the user's name as part of the backend.
  if (identity.owners.some((known) => known.startsWith(`${backend}-`))) return "yes";
  return identity.backendUrl ? (backend === digest(identity.backendUrl) ? "yes" : "not by this user") : undefined;
}
