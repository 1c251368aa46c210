// Chooses a proxy by Go's rules, which kubectl follows. Node's proxy libraries follow curl's: they read ALL_PROXY,
// prefer the lower-case variables, and know no CIDR in NO_PROXY.
import { BlockList, isIP } from "node:net";
import { domainToASCII } from "node:url";
import { UserError } from "../model/errors";

const SCHEMES = ["http:", "https:", "socks5:", "socks5h:", "socks:", "socks4:", "socks4a:"];

/** A URL's host name, without the brackets of an IPv6 address. */
export const hostOf = (url: URL) => url.hostname.replace(/^\[|\]$/g, "");

const familyOf = (address: string) => (isIP(address) === 6 ? "ipv6" : "ipv4");

/** Whether `host` is an IP address within `range`, which is a CIDR or one address. */
function inRange(host: string, range: string): boolean {
  const [network = "", prefix] = range.split("/");
  const allBits = isIP(network) === 6 ? 128 : 32;
  const bits = prefix === undefined ? allBits : Number(prefix || NaN);
  if (!isIP(host) || isIP(network) !== isIP(host) || !(bits >= 0 && bits <= allBits)) return false;
  const list = new BlockList();
  list.addSubnet(network, bits, familyOf(network));
  return list.check(host, familyOf(host));
}

function matchesNoProxyEntry(entry: string, host: string, port: string): boolean {
  if (entry === "*") return true;
  const [, name = entry, onlyPort] = /^\[(.+)\]:(\d*)$/.exec(entry) ?? /^([^:/]+):(\d*)$/.exec(entry) ?? [];
  if (onlyPort && onlyPort !== port) return false;
  if (isIP(host)) return inRange(host, name);
  // "example.com" covers itself and its subdomains; ".example.com" and "*.example.com" cover only the subdomains.
  const domain = domainToASCII(name.replace(/^\*?\./, ""));
  return (
    domain !== "" && !name.includes("/") && (host.endsWith(`.${domain}`) || (host === domain && !/^[*.]/.test(name)))
  );
}

function parseProxy(address: string, source: string): URL {
  const url = address.includes("://") ? address : `http://${address}`;
  if (URL.canParse(url) && SCHEMES.includes(new URL(url).protocol)) return new URL(url);
  // The address may hold a password, so it is not quoted.
  throw new UserError(`${source} is not the address of a proxy. Give an http://, https:// or socks5:// URL.`);
}

/** The proxy for requests to `url`: the kubeconfig's `proxy-url`, or else the one that the environment names. */
export function proxyFor(url: URL, proxyUrl?: string, env = process.env): URL | undefined {
  if (proxyUrl) return parseProxy(proxyUrl, "The kubeconfig's proxy-url");
  const read = (name: string) => env[name] || env[name.toLowerCase()] || "";
  const secure = url.protocol === "https:";
  const variable = secure ? "HTTPS_PROXY" : "HTTP_PROXY";
  const host = hostOf(url);
  if (!read(variable) || host === "localhost" || inRange(host, "127.0.0.0/8") || inRange(host, "::1")) return undefined;
  const port = url.port || (secure ? "443" : "80");
  const exempt = read("NO_PROXY")
    .split(",")
    .some((entry) => matchesNoProxyEntry(entry.trim(), host, port));
  return exempt ? undefined : parseProxy(read(variable), variable);
}
