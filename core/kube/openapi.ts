// Reads a kind's schema from the server's OpenAPI v3 document for its group version.
import type { OpenApiKind } from "../kinds/schema";
import { field, objectsIn } from "../model/json";
import type { JsonObject } from "../model/json";
import type { Type } from "../model/object";
import type { Cluster } from "./cluster";
import { basePath } from "./discovery";
import { catchApiError, isApiError } from "./errors";

interface Document {
  readonly paths?: JsonObject;
  readonly components?: { readonly schemas?: Record<string, JsonObject> };
}

async function fetchDocument({ client }: Cluster, apiVersion: string): Promise<Document> {
  const answer = await catchApiError(client.request<Document>("GET", `/openapi/v3${basePath(apiVersion)}`));
  return isApiError(answer) ? {} : answer;
}

/** A document can be megabytes long, so each is fetched once in a run. */
const documents = new WeakMap<Cluster, Map<string, Promise<Document>>>();

function documentFor(cluster: Cluster, apiVersion: string): Promise<Document> {
  const known = documents.get(cluster) ?? new Map<string, Promise<Document>>();
  documents.set(cluster, known);
  const document = known.get(apiVersion) ?? fetchDocument(cluster, apiVersion);
  known.set(apiVersion, document);
  return document;
}

/** Undefined if the server does not publish the kind, or will not say. */
export async function openApiOf(cluster: Cluster, type: Type): Promise<OpenApiKind | undefined> {
  const { paths = {}, components } = await documentFor(cluster, type.apiVersion);
  const describesKind = (schema: JsonObject) =>
    objectsIn(field(schema, "x-kubernetes-group-version-kind")).some(
      ({ group, version, kind }) => `${group}/${version}` === type.apiVersion && kind === type.kind,
    );
  const schema = Object.values(components?.schemas ?? {}).find(describesKind);
  if (!schema) return undefined;
  const resource = await cluster.discovery.find(type);
  const scalable = Object.keys(paths).some((path) => path.endsWith(`/${resource?.plural}/{name}/scale`));
  return { schema, definitions: components?.schemas, scalable };
}
