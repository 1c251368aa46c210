// An OIDC issuer on loopback that accepts each refresh token once.
import * as https from "node:https";
import { text } from "node:stream/consumers";
import { dump } from "js-yaml";
import { base64 } from "./certificates";
import { echoCluster, kubeconfigOf, root, saved, serverTls } from "./echo-cluster";
import { listening } from "./loopback";

const jwt = (seconds) => {
  const claims = { exp: Math.round(Date.now() / 1000) + seconds, id: Math.random() };
  return `e30.${Buffer.from(JSON.stringify(claims)).toString("base64url")}.signature`;
};

/** A kubeconfig whose `oidc` login has expired, and the tokens that its issuer goes on to give. */
export async function expiredLogin({ lifetime = 3600, secretIn = "header", changes = {} } = {}) {
  const issued = [];
  const server = https.createServer(serverTls, async (request, response) => {
    const answer = (code, body) =>
      response.writeHead(code, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (request.url === "/realm/.well-known/openid-configuration")
      return answer(200, { token_endpoint: `${issuer}token` });
    const form = new URLSearchParams(await text(request));
    const known =
      secretIn === "header"
        ? request.headers.authorization === `Basic ${base64("app:s%2Fecret")}`
        : form.get("client_id") === "app" && form.get("client_secret") === "s/ecret";
    if (!known) return answer(401, { error: "invalid_client" });
    if (form.get("refresh_token") !== `refresh-${issued.length}`)
      return answer(400, { error: "invalid_grant", error_description: `${form.get("refresh_token")} is spent` });
    issued.push(jwt(lifetime));
    answer(200, { access_token: "unused", id_token: issued.at(-1), refresh_token: `refresh-${issued.length}` });
  });
  const issuer = `https://${await listening(server)}/realm/`;
  const config = {
    "idp-issuer-url": issuer,
    "idp-certificate-authority-data": base64(root.cert),
    "client-id": "app",
    "client-secret": "s/ecret",
    "id-token": jwt(-60),
    "refresh-token": "refresh-0",
    ...changes,
  };
  const kubeconfig = kubeconfigOf({ server: await echoCluster() }, { "auth-provider": { name: "oidc", config } });
  return { issued, kubeconfig, config, file: saved(dump(kubeconfig)) };
}

export const as = (token) => ({ authorization: `Bearer ${token}` });
