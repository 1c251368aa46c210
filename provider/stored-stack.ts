import { createHash, randomBytes } from "node:crypto";
import type { Applied, Settings, StackInventory, State } from "../core/model";
import type { Host } from "./engine/host";
import { inventoryOf, statesIn } from "./inventory";

function once<T>(make: () => Promise<T>): () => Promise<T> {
  let made: Promise<T> | undefined;
  return () => (made ??= make());
}

/** What Pulumi's backend and the stack's config say, each asked for once and only if it is needed. */
export class StoredStack {
  constructor(
    private readonly host: Host,
    /** `organization/project/stack` */
    readonly name: string,
  ) {}

  /** Undefined if the state cannot be read. */
  readonly inventory = once(async (): Promise<StackInventory | undefined> => {
    const exported = await this.host.exportStack(this.name, false);
    return exported && inventoryOf(exported);
  });

  /** Empty if the state cannot be decrypted, as when the passphrase was typed at a prompt. */
  readonly decryptedStates = once(async (): Promise<State[]> => {
    const exported = await this.host.exportStack(this.name, true);
    return exported ? statesIn(exported) : [];
  });

  readonly settings = once((): Promise<Settings | undefined> => this.host.stackSettings(this.name));

  private readonly backendId = once(async () => {
    const url = await this.host.backendUrl();
    return url && createHash("sha256").update(url).digest("hex").slice(0, 8);
  });

  private readonly recordsByOwnerAndUid = once(async () => {
    const resources = (await this.inventory())?.resources ?? [];
    return new Map(
      resources.flatMap(({ owner, records }) => records.map((record) => [`${owner} ${record.uid}`, record])),
    );
  });

  async lastApplied(owner: string, uid: string): Promise<Applied | undefined> {
    const record = (await this.recordsByOwnerAndUid()).get(`${owner} ${uid}`);
    if (!record || record.applied) return record?.applied;
    const state = (await this.decryptedStates()).find(({ marks }) => marks.owner === owner);
    return state?.records.find((candidate) => candidate.uid === uid)?.applied;
  }

  async lastReleases(owner: string): Promise<State["releases"]> {
    return (await this.decryptedStates()).find(({ marks }) => marks.owner === owner)?.releases;
  }

  async chartCrds(owner: string): Promise<string[] | undefined> {
    return (await this.inventory())?.resources.find((resource) => resource.owner === owner)?.chartCrds;
  }

  /** The owner label of a new resource. It names the backend, so that a killed first up can be told from a namesake. */
  async newOwner(preview: boolean): Promise<string> {
    const backend = preview ? undefined : await this.backendId();
    return [backend, randomBytes(8).toString("hex")].filter(Boolean).join("-");
  }

  async madeOnThisBackend(owner: string): Promise<boolean | undefined> {
    const backend = owner.includes("-") ? await this.backendId() : undefined;
    return backend ? owner.startsWith(`${backend}-`) : undefined;
  }
}
