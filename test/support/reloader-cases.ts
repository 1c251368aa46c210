// Workloads, and whether Reloader acts on each when the ConfigMap "settings" changes.
// Unit tests hold our prediction to these, and an interop test holds the real Reloader to them.
import { web } from "./manifests";

const AUTO = "reloader.stakater.com/auto";
const NAMED = "configmap.reloader.stakater.com/reload";
const EXCLUDE = "configmaps.exclude.reloader.stakater.com/reload";
const PAUSE = "deployment.reloader.stakater.com/pause-period";
const auto = { [AUTO]: "true" };

const fromEnv = { container: { envFrom: [{ configMapRef: { name: "settings" } }] } };
const volume = (name) => ({ name, configMap: { name: "settings" } });
const mounting = (name) => ({ volumeMounts: [{ name, mountPath: "/etc/app" }] });
const projected = { name: "a", projected: { sources: [{ configMap: { name: "settings" } }] } };
const init = { name: "init", image: "nginx:1", ...fromEnv.container };

const CASES = [
  ["auto", true, auto],
  ["auto-as-go-spells-true", true, { [AUTO]: "T" }],
  ["auto-misspelt", false, { [AUTO]: "tRue" }],
  ["auto-unused", false, auto, {}, {}],
  ["auto-for-secrets", false, { "secret.reloader.stakater.com/auto": "true" }],
  ["named-unused", true, { [NAMED]: "other, set.*" }, {}, {}],
  ["named-by-prefix", false, { [NAMED]: "set" }],
  ["search-unmatched", false, { "reloader.stakater.com/search": "true" }],
  ["excluded", false, { ...auto, [EXCLUDE]: "other, settings" }],
  ["exclude-is-no-pattern", true, { ...auto, [EXCLUDE]: "set.*" }],
  ["exclude-on-template", true, {}, { ...auto, [EXCLUDE]: "settings" }],
  ["excluded-with-auto-on-template", false, { [EXCLUDE]: "settings" }, auto],
  ["on-template", true, {}, auto],
  ["template-hidden", false, { [NAMED]: "other" }, auto],
  ["template-not-hidden", true, { "secret.reloader.stakater.com/reload": "other" }, auto],
  ["mounted", true, auto, {}, { container: mounting("a"), pod: { volumes: [volume("a")] } }],
  ["projected", true, auto, {}, { container: mounting("a"), pod: { volumes: [projected] } }],
  ["not-mounted", false, auto, {}, { pod: { volumes: [volume("a")] } }],
  ["second-volume", false, auto, {}, { container: mounting("b"), pod: { volumes: [volume("a"), volume("b")] } }],
  ["init-container", true, auto, {}, { pod: { initContainers: [init] } }],
  ["pause-period", true, { ...auto, [PAUSE]: "1.5s" }],
  ["bad-pause-period", false, { ...auto, [PAUSE]: "5" }],
];

export const reloaderCases = CASES.map(
  ([name, reloads, annotations, onTemplate = {}, { container, pod } = fromEnv]) => {
    const workload = web({ name, metadata: { annotations }, container });
    workload.spec.template.metadata.annotations = onTemplate;
    Object.assign(workload.spec.template.spec, pod);
    return { name, reloads, workload };
  },
);
