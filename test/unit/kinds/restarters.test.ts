import { restarterOf } from "../../../core/kinds/restarters";
import { secretsWrittenFor } from "../../../core/kinds/secret-sources";
import { secret, web } from "../../support/manifests";

const metadata = (annotations = {}) => ({ namespace: "shop", annotations });
const user = (annotations) =>
  web({ metadata: metadata(annotations), container: { envFrom: [{ secretRef: { name: "db" } }] } });
const source = (apiVersion, kind, spec, annotations = {}) => ({
  apiVersion,
  kind,
  metadata: { name: "db", ...metadata(annotations) },
  spec,
});
const restarterFor = (workload, from) => restarterOf(workload, { object: secretsWrittenFor(from)[0], source: from });

const AUTO_RESTART = "operator.1password.io/auto-restart";
const item = (annotations = {}) => source("onepassword.com/v1", "OnePasswordItem", {}, annotations);
const vault = (name) =>
  source("secrets.hashicorp.com/v1beta1", "VaultStaticSecret", {
    destination: { name: "db" },
    rolloutRestartTargets: [{ kind: "Deployment", name }],
  });
const infisical = source("secrets.infisical.com/v1alpha1", "InfisicalSecret", {
  managedKubeSecretReferences: [{ secretName: "db" }],
});
const external = source("external-secrets.io/v1", "ExternalSecret", {});

test.each([
  ["1Password", user({ [AUTO_RESTART]: "true" }), item()],
  ["1Password", user({}), item({ [AUTO_RESTART]: "true" })],
  [undefined, user({ [AUTO_RESTART]: "false" }), item({ [AUTO_RESTART]: "true" })],
  ["Vault Secrets Operator", user({}), vault("web")],
  [undefined, user({}), vault("other")],
  ["Infisical", user({ "secrets.infisical.com/auto-reload": "true" }), infisical],
  [undefined, user({ "secrets.infisical.com/auto-reload": "true" }), external],
  ["Reloader", user({ "reloader.stakater.com/auto": "true" }), external],
])("%s restarts a workload whose Secret an operator writes (%#)", (name, workload, from) => {
  expect(restarterFor(workload, from)).toBe(name);
});

test("Wave hashes all of a plain volume and of the extra objects, and nothing that only an init container reads", () => {
  const waved = (fields, more = {}) =>
    web({ metadata: metadata({ "wave.pusher.com/update-on-config-change": "true", ...more }), ...fields });
  const restarts = (workload) =>
    restarterOf(workload, { object: secret("db", {}, metadata()), keys: ["b"] }) === "Wave";
  const items = [{ key: "a", path: "a" }];
  expect(restarts(waved({ pod: { volumes: [{ secret: { secretName: "db", items } }] } }))).toBe(true);
  expect(restarts(waved({ pod: { volumes: [{ projected: { sources: [{ secret: { name: "db", items } }] } }] } }))).toBe(
    false,
  );
  expect(restarts(waved({}, { "wave.pusher.com/extra-secrets": "other,shop/db" }))).toBe(true);
  expect(restarts(waved({ pod: { initContainers: [{ envFrom: [{ secretRef: { name: "db" } }] }] } }))).toBe(false);
});
