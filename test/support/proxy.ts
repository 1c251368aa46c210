import { startProxy } from "../../sandbox/proxy";

const open = [];
afterEach(() => open.splice(0).forEach((proxy) => proxy.close()));

/** A proxy that is closed after the test. */
export async function proxied() {
  const proxy = await startProxy(process.env.KUBECONFIG);
  open.push(proxy);
  return proxy;
}

export const isWrite = ({ method, url }) => method !== "GET" && !url.includes("dryRun");

/** Answers as the API server would. */
export function fail(response, code, reason, message = reason, headers = {}) {
  response
    .writeHead(code, { "content-type": "application/json", ...headers })
    .end(JSON.stringify({ kind: "Status", code, reason, message }));
  return true;
}
