// The path or URL of a source may be secret, as when it holds a token.
import { UserError } from "../model/errors";
import { SECRET } from "../secrets/redact";
import type { Source } from "./document";
import { isIdentity, leavesOf } from "../model/leaves";

/** What is not a separator in a URL. Programs quote a URL in parts, and rewrite it on the way. */
const PART = /[^\s/:@?&=#]{4,}/g;

function decoded(text: string): string {
  return new URLSearchParams(`text=${text.replaceAll("+", "%2B")}`).get("text") ?? text;
}

function maskLocations(text: string, locations: readonly string[]): string {
  const parts = locations.flatMap((location) => location.match(PART) ?? []);
  return [...locations, ...parts, ...parts.map(decoded)]
    .filter(Boolean)
    .sort((a, b) => b.length - a.length)
    .reduce((masked, part) => masked.replaceAll(part, "\0"), text)
    .replaceAll("\0", SECRET);
}

/** Reads a source, and keeps these locations out of its errors, its origins and the plain state. */
export async function withSecretLocations(
  locations: readonly string[],
  read: () => Source[] | Promise<Source[]>,
): Promise<Source[]> {
  if (locations.length === 0) return read();
  let sources: Source[];
  try {
    sources = await read();
  } catch (error) {
    throw error instanceof UserError ? new UserError(maskLocations(error.message, locations)) : error;
  }
  // kustomize can annotate each object with the URL that it came from.
  const credentials = locations.flatMap((location) => /\/\/([^/]+)@/.exec(location)?.[1] ?? location);
  return sources.map((source) => {
    const quoting = leavesOf(source.manifest)
      .filter(({ value }) => typeof value === "string" && credentials.some((text) => value.includes(text)))
      .map(({ pointer }) => pointer)
      .filter((pointer) => !isIdentity(pointer));
    const secrets = quoting.length > 0 ? [...(source.secrets ?? []), ...quoting] : source.secrets;
    return { ...source, secrets, origin: maskLocations(source.origin, locations) };
  });
}
