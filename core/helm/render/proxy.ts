// The API server as Helm sees it: on loopback, read-only, and only while a chart is rendered. Helm needs no
// credentials, every render sees the same answers, and we learn what the chart looked up.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { IncomingMessage, Server, ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { isSecretKind } from "../../kinds/kinds";
import type { Client } from "../../kube/client";
import { aggregatedType } from "../../kube/discovery";
import type { Json } from "../../model/json";
import { keyOf, refOf } from "../../model/object";
import type { KubeDocument } from "../../model/object";
import { UNCHECKED } from "./api-catalog";
import type { ApiCatalog } from "./api-catalog";
import type { Capabilities } from "./capabilities";
import { withDummyData } from "./dummy-secrets";
import type { DummyAuthority } from "./dummy-secrets";
import { lookUp } from "./lookup";

/** An object or a list, and no subresource. */
const OBJECT_PATH = /^\/(?:api|apis\/[^/]+)\/[^/]+(?:\/namespaces\/([^/]+))?\/([^/]+)(?:\/([^/]+))?$/;
const NOT_FOUND = { kind: "Status", apiVersion: "v1", status: "Failure", reason: "NotFound", code: 404 };

/** In the "dummy" view, every Secret has other data. */
export type View = "real" | "dummy";

export class LookupProxy {
  /** What was refused, in RBAC's terms: `get secrets shop/db`. */
  readonly denied = new Set<string>();
  /** The keys of the objects that were read. */
  readonly found = new Set<string>();
  readonly secrets: KubeDocument[] = [];
  /** Why the cluster did not answer. It says more than Helm's report of it. */
  failure?: Error;
  /** What the "dummy" view has in place of certificates and keys. */
  dummyAuthority?: DummyAuthority;

  // Helm sends no token over plain HTTP, so the token that keeps other local users out is the start of the path.
  private readonly tokens = { real: randomUUID(), dummy: randomUUID() };
  private readonly answers = new Map<string, Promise<KubeDocument | undefined>>();
  /** For each run of Helm, those of /api and /apis that it is about to read for `.Capabilities`. */
  private readonly capabilityPaths: Set<string>[] = [];
  private readonly server: Server;

  private constructor(
    private readonly client: Client,
    readonly catalog: ApiCatalog,
    private readonly version: Json = {},
  ) {
    this.server = createServer((request, response) => this.serve(request, response));
  }

  static async start(client: Client, { catalog, version }: Capabilities): Promise<LookupProxy> {
    const proxy = new LookupProxy(client, catalog, version);
    await once(proxy.server.listen(0, "127.0.0.1"), "listening");
    return proxy;
  }

  /** The address for one run of Helm. */
  url(view: View): string {
    const run = this.capabilityPaths.push(new Set()) - 1;
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/${this.tokens[view]}/${run}`;
  }

  /** The paths of all that was looked up. */
  lookups(): string[] {
    return [...this.answers.keys()].sort();
  }

  close(): void {
    this.server.close().closeAllConnections();
  }

  private serve({ method, url = "", headers }: IncomingMessage, response: ServerResponse): void {
    const send = (code: number, body: Json, type = "application/json") =>
      void response.writeHead(code, { "content-type": type }).end(JSON.stringify(body));
    const [, token, run, path = ""] = /^\/([^/]+)\/(\d+)(\/[^?]*)/.exec(url) ?? [];
    const capabilityPaths = this.capabilityPaths[Number(run)];
    const isKnown = token === this.tokens.real || token === this.tokens.dummy;
    if (method !== "GET" || !isKnown || !capabilityPaths) return send(403, {});

    if (path === "/version") {
      // Helm reads the capabilities right after the version, which its check of the output never asks for.
      capabilityPaths.add("/api").add("/apis");
      return send(200, this.version);
    }
    if (path === "/api" || path === "/apis") {
      const items = capabilityPaths.delete(path) ? this.catalog.servedGroups(path) : this.catalog.toleratedGroups(path);
      // Helm knows v2 from 3.15 on.
      const version = headers.accept?.includes(aggregatedType("v2")) ? "v2" : "v2beta1";
      const list = { kind: "APIGroupDiscoveryList", apiVersion: `apidiscovery.k8s.io/${version}`, items };
      return send(200, list, aggregatedType(version));
    }
    this.answer(path, token === this.tokens.dummy).then(
      (body) => (body ? send(200, body) : send(404, NOT_FOUND)),
      (error: Error) => {
        this.failure = error;
        send(502, {});
      },
    );
  }

  private async answer(path: string, dummy: boolean): Promise<Json | undefined> {
    const [, namespace, plural, name] = OBJECT_PATH.exec(path) ?? [];
    if (!plural) return this.catalog.document(path);
    if (plural === UNCHECKED) return undefined;
    const permission = `${name ? "get" : "list"} ${plural} ${[namespace, name].filter(Boolean).join("/")}`.trim();
    if (!this.answers.has(path)) this.answers.set(path, this.ask(path, permission));
    const answer = await this.answers.get(path);
    if (!dummy || answer?.apiVersion !== "v1") return answer;
    const replace = (secret: KubeDocument) => withDummyData(secret, this.dummyAuthority);
    if (answer.kind === "SecretList") return { ...answer, items: (answer.items as KubeDocument[]).map(replace) };
    return answer.kind === "Secret" ? replace(answer) : answer;
  }

  private async ask(path: string, permission: string): Promise<KubeDocument | undefined> {
    const answer = await lookUp(this.client, path);
    if (answer === "denied") {
      // Helm would fail. A release that has not changed needs no answer, and the planner knows whether it has.
      this.denied.add(permission);
      return undefined;
    }
    for (const object of answer?.objects ?? []) {
      this.found.add(keyOf(refOf(object)));
      if (isSecretKind(object)) this.secrets.push(object);
    }
    return answer?.body;
  }
}
