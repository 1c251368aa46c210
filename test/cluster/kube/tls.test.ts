// Which servers are trusted, with kubectl as the oracle.
import * as path from "node:path";
import { dump } from "js-yaml";
import { base64, certificate } from "../../support/certificates";
import { echoCluster, expectBoth, intermediate, kubeconfigOf, leaf, root, saved } from "../../support/echo-cluster";

const trusted = { authorization: "Bearer t" };
const untrusted = /^Cannot reach the cluster.*unable to get local issuer certificate/;
const authority = (...certificates) => ({
  "certificate-authority-data": base64(certificates.map(({ cert }) => cert).join("")),
});
const configFor = async (cluster) => kubeconfigOf({ server: await echoCluster(), ...cluster }, { token: "t" });

test.each([
  ["an intermediate as the authority", authority(intermediate), trusted],
  ["the server's own certificate as the authority", authority(leaf), trusted],
  ["a bundle of authorities", authority(certificate("other"), intermediate), trusted],
  ["another intermediate of the same root", authority(certificate("sibling", root)), untrusted],
  ["empty fields", { "tls-server-name": "", "proxy-url": "", "certificate-authority": "" }, trusted],
  ["a tls-server-name that the certificate has", { "tls-server-name": "api.localhost" }, trusted],
  [
    "a tls-server-name that it lacks",
    { "tls-server-name": "other.localhost" },
    /^Cannot reach the cluster.*other\.localhost.*is not in the cert's altnames/,
  ],
])("%s", async (_title, cluster, identity) => {
  await expectBoth(saved(await configFor(cluster)), identity);
});

test.each([
  ["SSL_CERT_FILE", root.certFile],
  ["SSL_CERT_DIR", path.dirname(root.certFile)],
])("with no authority in the kubeconfig, %s names the machine's", async (name, value) => {
  await expectBoth(saved(await configFor(authority())), trusted, { [name]: value });
});

test.each([
  ["yes", trusted],
  ["no", untrusted],
])("insecure-skip-tls-verify: %s", async (word, identity) => {
  const config = await configFor({ ...authority(), "insecure-skip-tls-verify": "WORD" });
  await expectBoth(saved(dump(config).replace("WORD", word)), identity);
});
