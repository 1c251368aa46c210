// Has Helm download a chart. Its flags for a password would show that to every user of the machine, so a login goes
// into a settings file that only this user can read, and only for as long as the download takes.
import * as fs from "node:fs";
import * as path from "node:path";
import { UserError } from "../../model/errors";
import type { Json } from "../../model/json";
import { privateFolder } from "../../sources/private-folder";
import { ProgramFailure } from "../../sources/program";
import { runHelm } from "../render/helm";
import { describeAddress, withoutEndSlash } from "./address";
import type { Address } from "./address";
import { addedRepositories } from "./helm-settings";
import type { Repository } from "./helm-settings";

/** What Helm is to pull, and how. */
interface Pull {
  readonly reference: string;
  readonly version?: string;
  readonly caFile?: string;
  readonly env?: NodeJS.ProcessEnv;
}

/** The name of the one repository in our own settings. */
const REPOSITORY = "repository";

function writeSettings(folder: string, name: string, content: Json): string {
  fs.writeFileSync(path.join(folder, name), JSON.stringify(content), { mode: 0o600 });
  return path.join(folder, name);
}

function withOnlyRepository(repository: Repository, folder: string): NodeJS.ProcessEnv {
  const repositories = [{ ...repository, name: REPOSITORY }];
  const file = writeSettings(folder, "repositories.yaml", { repositories });
  return { ...process.env, HELM_REPOSITORY_CONFIG: file, HELM_REPOSITORY_CACHE: folder };
}

const indexIn = (folder: string) => path.join(folder, `${REPOSITORY}-index.yaml`);

function fromRegistry({ url, version, login: { username, password, caFile } }: Address, folder: string): Pull {
  if (!password) return { reference: url, version, caFile };
  const { host } = new URL(url);
  const key = /^(registry-1\.)?docker\.io$/.test(host) ? "https://index.docker.io/v1/" : host;
  const auths = { [key]: { auth: Buffer.from(`${username}:${password}`).toString("base64") } };
  const env = { ...process.env, HELM_REGISTRY_CONFIG: writeSettings(folder, "registry.json", { auths }) };
  return { reference: url, version, caFile, env };
}

/** Helm takes a login from its settings only for a repository, so the URL becomes the one chart of one. */
function fromArchive({ url, login }: Address, folder: string): Pull {
  if (!login.password && !login.username) return { reference: url, caFile: login.caFile };
  const entries = { chart: [{ apiVersion: "v2", name: "chart", version: "1.0.0", urls: [url] }] };
  fs.writeFileSync(indexIn(folder), JSON.stringify({ apiVersion: "v1", entries }), { mode: 0o600 });
  return { reference: `${REPOSITORY}/chart`, env: withOnlyRepository({ url: new URL(url).origin, ...login }, folder) };
}

async function fromRepository(address: Address & { kind: "repository" }, folder: string): Promise<Pull> {
  const { url, name, alias, version, login } = address;
  if (alias && Object.keys(login).length === 0) return { reference: `${alias}/${name}`, version };
  const added = (await addedRepositories()).find((entry) => withoutEndSlash(entry.url) === withoutEndSlash(url));
  const env = withOnlyRepository({ ...added, url, ...login }, folder);
  // Helm gives the cause of this failure on standard output, and Helm 3 then ends as if all were well.
  const output = await runHelm(["repo", "update"], { env }).catch((error: unknown) =>
    error instanceof ProgramFailure ? error.output || error.reason : Promise.reject(error as Error),
  );
  if (fs.existsSync(indexIn(folder))) return { reference: `${REPOSITORY}/${name}`, version, env };
  throw new ProgramFailure("helm repo update", /^\t(.+)/m.exec(output)?.[1] ?? output);
}

function prepare(address: Address, folder: string): Pull | Promise<Pull> {
  if (address.kind === "repository") return fromRepository(address, folder);
  return address.kind === "registry" ? fromRegistry(address, folder) : fromArchive(address, folder);
}

function wayOut({ kind }: Address, cause: string): string {
  const command = kind === "registry" ? "helm registry login" : "helm repo add";
  if (/\b40[13]\b|unauthorized|credential not found/i.test(cause))
    return `Give a valid helm.username and helm.password, or log in with \`${command}\`.`;
  if (cause.includes("x509:")) return "Give the certificate of its authority as helm.caFile.";
  return "Check the address, the chart's name and its version.";
}

/** Gives the path of the archive, in a new folder in `scratch`. */
export async function pull(address: Address, scratch: string): Promise<string> {
  const destination = fs.mkdtempSync(path.join(scratch, "pulled-"));
  const settings = privateFolder();
  try {
    const { reference, version, caFile, env } = await prepare(address, settings.path);
    const options = Object.entries({ version, "ca-file": caFile, destination });
    const flags = options.flatMap(([flag, value]) => (value ? `--${flag}=${value}` : []));
    await runHelm(["pull", ...flags, "--", reference], { env });
    const [archive] = fs.readdirSync(destination);
    if (!archive) throw new ProgramFailure("helm pull", "Helm saved no file");
    return path.join(destination, archive);
  } catch (error) {
    if (!(error instanceof ProgramFailure)) throw error;
    const cause = error.reason
      .replace(/^Error: /m, "")
      .replace(` in ${REPOSITORY} index. (try 'helm repo update')`, "")
      .replace(/(:\/\/[^\s"?]+)\?[^\s"]+/g, "$1");
    throw new UserError(`Cannot fetch the chart ${describeAddress(address)}: ${cause}\n${wayOut(address, cause)}`);
  } finally {
    settings.remove();
  }
}
