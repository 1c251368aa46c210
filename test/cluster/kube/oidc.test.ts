// Refreshing an `oidc` login at an issuer that accepts each refresh token once.
import * as fs from "node:fs";
import * as https from "node:https";
import { text } from "node:stream/consumers";
import { dump, load } from "js-yaml";
import { connect } from "../../../core/kube/client";
import { base64 } from "../../support/certificates";
import {
  askWithKubectl,
  askWithOurs,
  echoCluster,
  kubeconfigOf,
  root,
  saved,
  serverTls,
} from "../../support/echo-cluster";
import { listening } from "../../support/loopback";

const jwt = (seconds) => {
  const claims = { exp: Math.round(Date.now() / 1000) + seconds, id: Math.random() };
  return `e30.${Buffer.from(JSON.stringify(claims)).toString("base64url")}.signature`;
};

async function expiredLogin({ lifetime = 3600, secretIn = "header", changes = {} } = {}) {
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

const as = (token) => ({ authorization: `Bearer ${token}` });

test.each(["header", "form"])(
  "an expired login is refreshed and saved, with the secret in the %s",
  async (secretIn) => {
    const { issued, kubeconfig, config, file } = await expiredLogin({ secretIn });
    fs.chmodSync(file, 0o600);
    const first = saved({ "current-context": "test" });
    expect((await askWithOurs(`${first}:${file}`)).identity).toEqual(as(issued[0]));
    Object.assign(config, { "id-token": issued[0], "refresh-token": "refresh-1" });
    expect(load(fs.readFileSync(file, "utf8"))).toEqual(kubeconfig);
    expect(fs.statSync(file).mode & 0o777).toBe(0o600);
    expect((await askWithKubectl(file)).identity).toEqual(as(issued[0]));
    expect(issued).toHaveLength(1);
  },
);

test("kubectl and a client that is already running take turns with the rotating refresh token", async () => {
  const { issued, file } = await expiredLogin({ lifetime: 1 });
  const client = connect({ kubeconfig: file });
  expect((await askWithKubectl(file)).identity).toEqual(as(issued.at(-1)));
  expect(await client.request("GET", "/")).toEqual(as(issued.at(-1)));
  expect((await askWithKubectl(file)).identity).toEqual(as(issued.at(-1)));
  expect(issued.length).toBeGreaterThanOrEqual(3);
});

test("the lock of a process that was killed is not in the way", async () => {
  const { issued, file } = await expiredLogin();
  fs.writeFileSync(`${file}.kubesteady-lock`, "");
  fs.utimesSync(`${file}.kubesteady-lock`, 0, 0);
  expect(await connect({ kubeconfig: file }).request("GET", "/")).toEqual(as(issued[0]));
});

test("processes that start together refresh once", async () => {
  const { issued, file } = await expiredLogin();
  const answers = await Promise.all([1, 2, 3].map(() => askWithOurs(file)));
  expect(answers.map(({ identity }) => identity)).toEqual(Array(3).fill(as(issued[0])));
  expect(fs.existsSync(`${file}.kubesteady-lock`)).toBe(false);
});

test("clients of one inline kubeconfig share its refreshed tokens", async () => {
  const { issued, kubeconfig } = await expiredLogin({ lifetime: 1 });
  const ask = () => connect({ kubeconfig: dump(kubeconfig) }).request("GET", "/");
  expect(await Promise.all([ask(), ask()])).toEqual(issued.map(as));
});

test.each([
  [{ "refresh-token": "hunter2" }, /the issuer answered 400 invalid_grant\. Log in again\.\n$/],
  [{ "refresh-token": "" }, /needs a refresh-token/],
  [{ "idp-certificate-authority-data": "" }, /^Cannot reach the OIDC issuer.*certificate/],
])("with %j the error holds no token, and the file stays", async (changes, message) => {
  const { file } = await expiredLogin({ changes, secretIn: "form" });
  const before = fs.readFileSync(file, "utf8");
  const { stderr } = await askWithOurs(file);
  expect(stderr).toMatch(message);
  expect(stderr).not.toContain("hunter2");
  expect(fs.readFileSync(file, "utf8")).toBe(before);
});
