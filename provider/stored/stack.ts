import { known, unknown } from "../../core/model";
import type {
  Applied,
  InventoryResource,
  Known,
  MadeHere,
  Settings,
  StackInventory,
  State,
  Unknown,
} from "../../core/model";
import { settingsIn } from "../engine/host";
import type { Host, StackClue, StackConfig } from "../engine/host";
import { inventoryOf, statesIn } from "./inventory";
import { lineageOf, madeBy, newOwner } from "./stack-identity";
import type { StackIdentity } from "./stack-identity";
import { holdsObjects } from "./deployment";
import type { StateResource } from "./deployment";

/** What the stack's config says today. */
export interface TodaysConfig {
  readonly settings: Settings;
  /** Why there may be more rules than these. */
  readonly rulesUnknown?: Unknown;
  /** Its kubeconfig or its context is a secret that could not be decrypted. */
  readonly accessUnknown?: boolean;
}

const NOT_DECRYPTED = "could not be decrypted (set PULUMI_CONFIG_PASSPHRASE)";

const ACCESS_KEYS = ["kubesteady:kubeconfig", "kubesteady:context"];

/** Our keys whose values `pulumi config` held back. It opens a Pulumi ESC environment only along with secrets. */
const hiddenIn = (config: StackConfig) =>
  Object.entries(config)
    .filter(([key]) => key.startsWith("kubesteady:"))
    .filter(([, { value }]) => value === undefined || `${value}`.includes("[unknown]"))
    .map(([key]) => key);

/** What Pulumi's backend and the stack's config say, each asked for once and only if it is needed. */
export class StoredStack {
  private namedBy?: StackClue;
  private answers = new Map<string, Promise<unknown>>();

  constructor(private readonly host: Host) {}

  /** `organization/project/stack` */
  get name(): string {
    return this.clue.name;
  }

  /** A state has the stack's name at its last up. A program has today's, and so overrides it. */
  identify(clue: StackClue): void {
    if (this.namedBy && (clue.storedBy || clue.name === this.namedBy.name)) return;
    this.namedBy = clue;
    this.answers = new Map();
  }

  /** Undefined if the state cannot be read. */
  inventory(): Promise<StackInventory | undefined> {
    return this.once("inventory", async () => {
      const exported = await this.exported();
      return exported.known ? inventoryOf(exported.value) : undefined;
    });
  }

  async resource(owner: string): Promise<InventoryResource | undefined> {
    return (await this.inventory())?.resources.find((resource) => resource.owner === owner);
  }

  /** Our resources as Pulumi stores them, with their secrets encrypted. Empty if the state cannot be read. */
  async storedResources(): Promise<StateResource[]> {
    const exported = await this.exported();
    return (exported.known && exported.value.deployment?.resources?.filter(holdsObjects)) || [];
  }

  /** Empty if the state cannot be decrypted, as when the passphrase was typed. */
  decryptedStates(): Promise<State[]> {
    return this.once("states", async () => {
      const exported = await this.decrypted();
      return exported.known ? statesIn(exported.value) : [];
    });
  }

  async decryptedState(owner: string): Promise<State | undefined> {
    return (await this.decryptedStates()).find(({ marks }) => marks.owner === owner);
  }

  /** With those that are secret, but for the context, which the resource's state has too. */
  async ownSettings({ owner, name, ownSettings, encryptedSettings = [] }: InventoryResource): Promise<Known<Settings>> {
    if (encryptedSettings.every((setting) => setting === "context")) return known(ownSettings);
    const resources = await this.once("decrypted inventory", async () => {
      const exported = await this.decrypted();
      return exported.known ? inventoryOf(exported.value).resources : [];
    });
    const resource = resources.find((other) => other.owner === owner);
    return resource
      ? known(resource.ownSettings)
      : unknown(`the settings of "${name}" are secret and ${NOT_DECRYPTED}`);
  }

  config(): Promise<Known<TodaysConfig>> {
    return this.once("config", () => this.readConfig());
  }

  /** Undefined if the config cannot be read. */
  async settings(): Promise<Settings | undefined> {
    const config = await this.config();
    return config.known ? config.value.settings : undefined;
  }

  async lastApplied(owner: string, uid: string): Promise<Applied | undefined> {
    const records = await this.once("records", async () => {
      const resources = (await this.inventory())?.resources ?? [];
      return new Map(
        resources.flatMap(({ owner, records }) => records.map((record) => [`${owner} ${record.uid}`, record])),
      );
    });
    const record = records.get(`${owner} ${uid}`);
    if (!record || record.applied) return record?.applied;
    return (await this.decryptedState(owner))?.records.find((candidate) => candidate.uid === uid)?.applied;
  }

  async lastReleases(owner: string): Promise<State["releases"]> {
    return (await this.decryptedState(owner))?.releases;
  }

  async chartCrds(owner: string): Promise<string[] | undefined> {
    return (await this.resource(owner))?.chartCrds;
  }

  /** The owner label of a new resource. A preview writes it nowhere. */
  async newOwner(preview: boolean): Promise<string> {
    return newOwner(preview ? undefined : await this.identity());
  }

  /** A stack that was renamed, or that a resource was moved to, keeps the labels of the stack that it came from. */
  madeHere(owner: string): Promise<MadeHere> {
    return this.once(`made ${owner}`, async () => {
      const identity = await this.identity();
      const answer = madeBy(identity, owner);
      if (answer !== "yes" || identity.owners.includes(owner)) return answer;
      const others = await this.once("relatives", () => this.host.exportRelatives(this.clue));
      // The backend alone does not tell a renamed stack from one that was destroyed.
      if (!others.known) return madeBy({ ...identity, backendUrl: undefined }, owner);
      return others.value.some(({ deployment }) => deployment?.resources?.some(({ id }) => id === owner))
        ? "no"
        : "yes";
    });
  }

  private get clue(): StackClue {
    if (!this.namedBy) throw new Error("None of Pulumi's calls has named the stack yet.");
    return this.namedBy;
  }

  private exported() {
    return this.once("export", () => this.host.exportStack(this.clue, false));
  }

  /** Pulumi Cloud writes this to its audit log. */
  private decrypted() {
    return this.once("decrypted export", () => this.host.exportStack(this.clue, true));
  }

  private identity(): Promise<StackIdentity> {
    return this.once("identity", async () => {
      const [url, exported, inventory] = await Promise.all([this.host.backendUrl(), this.exported(), this.inventory()]);
      return {
        backendUrl: url.known ? url.value : undefined,
        lineage: exported.known ? lineageOf(exported.value) : undefined,
        owners: inventory?.resources.map(({ owner }) => owner) ?? [],
      };
    });
  }

  private async readConfig(): Promise<Known<TodaysConfig>> {
    const plain = await this.host.stackConfig(this.clue, false);
    if (!plain.known) return plain;
    const decrypted = hiddenIn(plain.value).length > 0 ? await this.host.stackConfig(this.clue, true) : plain;
    const config = decrypted.known ? decrypted.value : plain.value;
    const hidden = decrypted.known ? [] : hiddenIn(config);
    const secretRule = hidden.find((key) => !ACCESS_KEYS.includes(key));
    const { command } = this.host;
    const unseenFile = command.known ? undefined : unknown(`there may be a --config-file, and ${command.because}`);
    return known({
      settings: settingsIn(Object.fromEntries(Object.entries(config).filter(([key]) => !hidden.includes(key)))),
      rulesUnknown: secretRule ? unknown(`${secretRule} is secret and ${NOT_DECRYPTED}`) : unseenFile,
      accessUnknown: hidden.some((key) => ACCESS_KEYS.includes(key)),
    });
  }

  private once<T>(question: string, ask: () => Promise<T>): Promise<T> {
    const answer = (this.answers.get(question) as Promise<T> | undefined) ?? ask();
    this.answers.set(question, answer);
    return answer;
  }
}
