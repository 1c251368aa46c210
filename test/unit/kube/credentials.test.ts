import { connect } from "../../../core/kube/client";
import { base64, certificate } from "../../support/certificates";
import { echoCluster, kubeconfigOf, saved } from "../../support/echo-cluster";
import { folderWith } from "../../support/files";

const plugin = (script, more = {}) => ({
  exec: { apiVersion: "client.authentication.k8s.io/v1", command: "sh", args: ["-c", script], ...more },
});
const identityOf = async (user) =>
  connect({ kubeconfig: saved(kubeconfigOf({ server: await echoCluster() }, user)) }).request("GET", "/");

test.each([
  [plugin("", { command: `${folderWith({ token: "t" })}/token` }), /cannot be started \(EACCES\)/],
  [plugin("echo '{ hunter2'"), /printed no ExecCredential\. Check that kubectl works\.$/],
  [
    { "client-certificate-data": base64(certificate("client").cert), "client-key": certificate("other").keyFile },
    /^The client certificate or its key cannot be used/,
  ],
  [{ "auth-provider": { name: "azure", config: { "access-token": "t", "expires-on": "1" } } }, /Log in with kubelogin/],
])("a login that fails says why (%#)", (user, message) => expect(identityOf(user)).rejects.toThrow(message));

test("the gcp provider, which kubectl has dropped, still gets a token from its command", async () => {
  const config = {
    "access-token": "old",
    expiry: "2020-01-01T00:00:00Z",
    "cmd-path": "echo",
    "cmd-args": `'{"credential": {"access_token": "new"}}'`,
    "token-key": "{.credential.access_token}",
  };
  expect(await identityOf({ "auth-provider": { name: "gcp", config } })).toEqual({ authorization: "Bearer new" });
});
