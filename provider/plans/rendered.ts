// `kubesteady render` runs a preview, in which the provider writes down what each resource declares. That holds secrets,
// so the file is encrypted with a key that exists only in the environment of that run.
import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import * as fs from "node:fs";
import type { Applied, ClusterId } from "../../core/model";
import type { PendingSet } from "../run/pending-plans";

const VARIABLE = "KUBESTEADY_RENDER";
const CIPHER = "aes-256-gcm";

export interface RenderedResource {
  readonly urn: string;
  /** Absent while the kubeconfig is unknown. */
  readonly cluster?: ClusterId;
  readonly objects: Pick<Applied, "declared" | "secrets">[];
  /** Secrets that its charts were given, looked up or generated. */
  readonly secretTexts: string[];
  readonly hooks: number;
  /** Some of its sources or names are not known before an update. */
  readonly incomplete: boolean;
  /** Where a chart's values might not be those that are live. */
  readonly guesses: string[];
}

interface Channel {
  readonly file: string;
  readonly key: string;
}

/** For the provider. */
export const isRendering = (preview: boolean) => preview && process.env[VARIABLE] !== undefined;

async function describe({ scope, program, targets, releases: { current } }: PendingSet): Promise<RenderedResource> {
  return {
    urn: program.urn,
    cluster: await scope.stack.identify?.(),
    objects: targets.map(({ normalized }) => ({ declared: normalized.manifest, secrets: normalized.secrets })),
    secretTexts: current.flatMap(({ release }) => release.secretTexts ?? []),
    hooks: current.flatMap(({ hooks }) => hooks).length,
    incomplete: program.unknown !== undefined,
    guesses: current.flatMap(({ guesses }) => guesses),
  };
}

/** For the provider, if it `isRendering`. */
export async function sendRendered(set: PendingSet): Promise<void> {
  const resource = await describe(set);
  const { file, key } = JSON.parse(process.env[VARIABLE] ?? "") as Channel;
  const nonce = randomBytes(12);
  const cipher = createCipheriv(CIPHER, Buffer.from(key, "base64"), nonce);
  const text = Buffer.concat([cipher.update(JSON.stringify(resource)), cipher.final()]);
  fs.appendFileSync(file, `${[nonce, cipher.getAuthTag(), text].map((part) => part.toString("base64")).join(" ")}\n`);
}

/** For the CLI: the variable to give to Pulumi, and what has arrived. */
export function receiveRendered(file: string): { env: NodeJS.ProcessEnv; read(): RenderedResource[] } {
  const key = randomBytes(32);
  fs.writeFileSync(file, "");
  const decrypt = (line: string) => {
    const [nonce, tag, text] = line.split(" ").map((part) => Buffer.from(part, "base64")) as [Buffer, Buffer, Buffer];
    const decipher = createDecipheriv(CIPHER, key, nonce).setAuthTag(tag);
    return JSON.parse(Buffer.concat([decipher.update(text), decipher.final()]).toString()) as RenderedResource;
  };
  return {
    env: { [VARIABLE]: JSON.stringify({ file, key: key.toString("base64") } satisfies Channel) },
    read() {
      const all = fs.readFileSync(file, "utf8").split("\n").filter(Boolean).map(decrypt);
      // A resource that is replaced is planned twice.
      return [...new Map(all.map((resource) => [resource.urn, resource])).values()];
    },
  };
}
