// Which of a user's credentials reach the server, with kubectl as the oracle.
import * as http from "node:http";
import { base64, certificate } from "../../support/certificates";
import { askWithOurs, echo, echoCluster, expectBoth, kubeconfigOf, saved } from "../../support/echo-cluster";
import { folderWith } from "../../support/files";
import { listening } from "../../support/loopback";

const files = folderWith({ token: "from-file\n", empty: "" });
const client = certificate("client");
const withCertificate = { "client-certificate-data": base64(client.cert), "client-key": client.keyFile };
const bearer = (token) => ({ authorization: `Bearer ${token}` });

const apiVersion = "client.authentication.k8s.io/v1";
const plugin = (script, more = {}) => ({
  apiVersion,
  interactiveMode: "IfAvailable",
  command: "sh",
  args: ["-c", script],
  ...more,
});
const prints = (status) => `printf %s '${JSON.stringify({ apiVersion, kind: "ExecCredential", status })}'`;
const exec = plugin(prints({ token: "from-plugin" }));
const failing = plugin("exit 1");
const configFor = async (user) => saved(kubeconfigOf({ server: await echoCluster() }, user));

test.each([
  ["an empty token beside a plugin", { token: "", tokenFile: "", username: null, exec }, bearer("from-plugin")],
  ["a token, beside a plugin that must not run", { token: "static", exec: failing }, bearer("static")],
  [
    "a certificate, beside a plugin that must not run",
    { ...withCertificate, exec: failing },
    { certificate: "client" },
  ],
  ["a password, beside a plugin", { username: "a", password: "b", exec }, { authorization: `Basic ${base64("a:b")}` }],
  ["a name with no password", { username: "a" }, { authorization: `Basic ${base64("a:")}` }],
  ["a token beside a token file", { token: "static", tokenFile: `${files}/token` }, bearer("from-file")],
  ["a token beside a missing file", { token: "static", tokenFile: `${files}/none` }, bearer("static")],
  ["a token beside an empty file", { token: "static", tokenFile: `${files}/empty` }, bearer("static")],
  [
    "a token beside an OIDC login",
    {
      token: "static",
      "auth-provider": { name: "oidc", config: { "idp-issuer-url": "https://127.0.0.1:1", "client-id": "c" } },
    },
    bearer("static"),
  ],
  [
    "a plugin that gives a certificate and an empty token",
    { exec: plugin(prints({ token: "", clientCertificateData: client.cert, clientKeyData: client.key })) },
    { certificate: "client" },
  ],
  [
    "a plugin that prints YAML",
    { exec: plugin(`printf 'apiVersion: ${apiVersion}\\nkind: ExecCredential\\nstatus:\\n  token: yaml\\n'`) },
    bearer("yaml"),
  ],
  [
    "impersonation with a uid, groups and extras",
    {
      token: "t",
      as: "zoë",
      "as-uid": "1",
      "as-groups": ["a", "b"],
      "as-user-extra": { "example.com/(scope)": ["x", "y"] },
    },
    { "impersonate-group": "a|b", "impersonate-extra-example.com%2f%28scope%29": "x|y" },
  ],
  ["groups with nobody to impersonate", { token: "t", "as-groups": ["a"] }, /impersonates nobody\. Set `as`/],
  [
    "an auth provider that kubectl does not know",
    { "auth-provider": { name: "other" } },
    /auth provider "other" gave no valid token/,
  ],
])("%s", async (_title, user, identity) => {
  await expectBoth(await configFor(user), identity);
});

test("no credential is sent over plain HTTP, which a bare address means too", async () => {
  const address = await listening(http.createServer(echo));
  await expectBoth(saved(kubeconfigOf({ server: `http://${address}` }, { token: "t", as: "someone" })), {
    "impersonate-user": "someone",
  });
  await expectBoth(saved(kubeconfigOf({ server: address, "certificate-authority-data": "" }, {})), {});
});

test("a plugin's prompt is shown while it waits, and a browser that it leaves open holds nothing up", async () => {
  const folder = folderWith();
  const script = `printf 'Enter the code ABCD' >&2
    for i in $(seq 200); do grep -qs ABCD ${folder}/shown && break; sleep 0.05; done
    grep -qs ABCD ${folder}/shown || exit 1
    (while [ -d ${folder} ]; do sleep 0.2; done) >/dev/null &
    ${prints({ token: "t" })}`;
  const file = await configFor({ exec: plugin(script) });
  expect((await askWithOurs(file, { KUBESTEADY_PROMPT_FILE: `${folder}/shown` })).identity).toEqual(bearer("t"));
  expect(await askWithOurs(file)).toEqual({ identity: bearer("t"), stderr: "Enter the code ABCD\n" });
});

test("a plugin that needs a terminal fails in a process that has none, and says so", async () => {
  const file = await configFor({ exec: plugin("echo no tty >&2; exit 1", { interactiveMode: "Always" }) });
  expect((await askWithOurs(file)).stderr).toMatch(/failed: no tty\. It needs a terminal/);
});
