import { once } from "node:events";
import * as fs from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import * as https from "node:https";
import type { AddressInfo } from "node:net";
import * as path from "node:path";
import { buffer } from "node:stream/consumers";

export interface Request {
  readonly method: string;
  readonly url: string;
  readonly body: string;
  readonly authorization?: string;
}

/** May answer a request itself, and then returns true. `forward` sends it on and drops the answer. */
export type Interceptor = (
  request: Request,
  response: ServerResponse,
  forward: () => Promise<unknown>,
) => boolean | void | Promise<boolean | void>;

export interface Proxy {
  /** The path of a kubeconfig that leads through the proxy. */
  readonly kubeconfig: string;
  readonly requests: Request[];
  intercept?: Interceptor;
  close(): void;
}

interface Kubeconfig {
  clusters: [{ cluster: { server: string } }];
}

const readKubeconfig = (file: string) => JSON.parse(fs.readFileSync(file, "utf8")) as Kubeconfig;
export const serverOf = (kubeconfig: string) => new URL(readKubeconfig(kubeconfig).clusters[0].cluster.server);

/** Writes a copy of the sandbox's kubeconfig that names another loopback port. */
export function kubeconfigVia(kubeconfig: string, port: number): string {
  const config = readKubeconfig(kubeconfig);
  config.clusters[0].cluster.server = `https://127.0.0.1:${port}`;
  fs.writeFileSync(`${kubeconfig}-${port}`, JSON.stringify(config), { mode: 0o600 });
  return `${kubeconfig}-${port}`;
}

/** A loopback proxy before the sandbox's API server, which counts requests and can inject faults. */
export async function startProxy(kubeconfig: string): Promise<Proxy> {
  const [cert, key] = ["crt", "key"].map((type) =>
    fs.readFileSync(path.join(path.dirname(kubeconfig), `apiserver.${type}`)),
  );
  const agent = new https.Agent({ keepAlive: true, ca: cert });
  const upstream = serverOf(kubeconfig);

  async function handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await buffer(incoming);
    const { method = "", url = "", headers } = incoming;
    const request = { method, url, body: body.toString(), authorization: headers.authorization };
    const forward = () =>
      new Promise<IncomingMessage>((resolve, reject) => {
        https.request(new URL(url, upstream), { method, headers, agent }, resolve).on("error", reject).end(body);
      });
    proxy.requests.push(request);
    if (await proxy.intercept?.(request, response, async () => buffer(await forward()))) return;
    const answer = await forward();
    answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers));
  }

  const server = https.createServer(
    { cert, key },
    (incoming, response) => void handle(incoming, response).catch(() => response.destroy()),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const proxy: Proxy = {
    kubeconfig: kubeconfigVia(kubeconfig, (server.address() as AddressInfo).port),
    requests: [],
    close() {
      server.close().closeAllConnections();
      agent.destroy();
    },
  };
  return proxy;
}
