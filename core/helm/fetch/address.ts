// The ways to say where a chart is, reduced to the three kinds of place that Helm fetches from.
import { UserError } from "../../model/errors";
import type { ChartArgs, Login } from "../render/args";
import { addedRepositories } from "./helm-settings";

export type RemoteChart = Pick<ChartArgs, "chart" | "repo" | "version">;

interface Place {
  /** Without any user name and password that it was written with. */
  readonly url: string;
  readonly version?: string;
  readonly login: Login;
}

export type Address = Place &
  (
    | { readonly kind: "registry" | "archive" }
    | { readonly kind: "repository"; readonly name: string; readonly alias?: string }
  );

export const isUrl = (text: string) => /^[\w+-]+:\/\//.test(text);
export const withoutEndSlash = (url: string) => url.replace(/\/+$/, "");

/** A login in the URL becomes an ordinary one, which keeps it off Helm's command line and out of our messages. */
function toPlace(written: string, version: string | undefined, login: Login): Place {
  const url = URL.canParse(written) ? new URL(written) : undefined;
  if (!url)
    throw new UserError("The address of a chart or its repository is not a valid URL. Check helm.chart and helm.repo.");
  if (!url.username && !url.password) return { url: written, version, login };
  const decode = (text: string) => new URLSearchParams(`text=${text.replace(/[+&]/g, encodeURIComponent)}`).get("text");
  const inUrl = { username: decode(url.username) ?? undefined, password: decode(url.password) ?? undefined };
  [url.username, url.password] = ["", ""];
  return { url: url.href, version, login: login.password ? login : { ...login, ...inUrl } };
}

async function inAddedRepository(alias: string, name: string, version: string | undefined, login: Login) {
  const repository = (await addedRepositories()).find((entry) => entry.name === alias);
  if (repository) return { ...toPlace(repository.url, version, login), kind: "repository", name, alias } as const;
  throw new UserError(
    `Helm has no repository named ${alias}, and there is no chart at ${alias}/${name} in ${process.cwd()}. Run \`helm repo add\`, give the repository's URL, or check the path.`,
  );
}

export async function addressOf({ chart, repo, version }: RemoteChart, login: Login): Promise<Address> {
  if (isUrl(chart))
    return { ...toPlace(chart, version, login), kind: chart.startsWith("oci://") ? "registry" : "archive" };
  if (repo?.startsWith("oci://"))
    return { ...toPlace(`${withoutEndSlash(repo)}/${chart}`, version, login), kind: "registry" };
  if (repo && isUrl(repo)) return { ...toPlace(repo, version, login), kind: "repository", name: chart };
  // Chart.yaml writes an alias as `@name` or `alias:name`.
  if (repo) return inAddedRepository(repo.replace(/^(@|alias:)/, ""), chart, version, login);
  const [, alias, name] = /^([^/]+)\/(.+)$/.exec(chart) ?? [];
  if (alias && name) return inAddedRepository(alias, name, version, login);
  throw new UserError(
    `There is no chart folder or archive at ${chart} in ${process.cwd()}. Check helm.chart, or give helm.repo.`,
  );
}

/** `shop 1.2.3 from https://charts.example.com` */
export function describeAddress(address: Address): string {
  const version = address.version ? ` ${address.version}` : "";
  if (address.kind === "repository") return `${address.name}${version} from ${address.url}`;
  // A signed URL has its token in the query.
  return address.url.replace(/\?.*/, "") + version;
}

/** Whether an address can only ever mean the version that it has just given. */
export function isPinnedTo(address: Address, found: string): boolean {
  const plain = (version: string) => version.replace(/^=?\s*v?/, "").replace("_", "+");
  if (address.kind === "registry" && address.url.includes("@sha256:")) return true;
  if (address.version) return plain(address.version) === plain(found);
  const lastPart = new URL(address.url).pathname.replace(/.*\//, "").replace(/_|%2B/gi, "+");
  return address.kind !== "repository" && found !== "" && lastPart.includes(plain(found));
}
