import * as http from "node:http";
import { Client } from "../../../core/kube/client";
import { listening } from "../../support/loopback";

async function clientOf(handler) {
  const server = `http://${await listening(http.createServer(handler))}`;
  return new Client({ cluster: { server }, user: {}, namespace: "default" });
}

test.each([200, 422])("the warnings of a %i answer reach the caller once, unquoted", async (code) => {
  const warning = ['299 - "would violate \\"restricted\\": a, b"', '199 proxy "stale"', '299 - "café"'].map((text) =>
    Buffer.from(text).toString("latin1"),
  );
  const codes = [503, code];
  const client = await clientOf((_request, response) =>
    response.writeHead(codes.shift(), { warning, "retry-after": "0" }).end(Buffer.from("{}")),
  );
  const warnings = [];
  await client.request("GET", "/", { onWarning: (text) => warnings.push(text) }).catch(() => {});
  expect(warnings).toEqual(['would violate "restricted": a, b', "café"]);
});

test("a log that looks like JSON comes as text", async () => {
  const log = '{"level":"info"}\n{"level":"error"}\n';
  const client = await clientOf((_request, response) => response.setHeader("content-type", "text/plain").end(log));
  expect(await client.request("GET", "/", { text: true })).toBe(log);
});
