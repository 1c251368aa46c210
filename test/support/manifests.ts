const labels = { app: "web" };

export const podTemplate = ({
  image = "nginx:1",
  annotations = undefined,
  env = undefined,
  container = {},
  pod = {},
} = {}) => ({
  metadata: { labels, annotations },
  spec: { containers: [{ name: "app", image, env, ...container }], ...pod },
});

/** A Deployment named web, with one container. */
export const web = ({
  name = "web",
  kind = "Deployment",
  replicas = undefined,
  spec = {},
  metadata = {},
  ...template
} = {}) => ({
  apiVersion: "apps/v1",
  kind,
  metadata: { name, ...metadata },
  spec: { replicas, selector: { matchLabels: labels }, template: podTemplate(template), ...spec },
});

export const job = ({ name = "task", image = "busybox:1", spec = {} } = {}) => ({
  apiVersion: "batch/v1",
  kind: "Job",
  metadata: { name },
  spec: { template: { spec: { restartPolicy: "Never", containers: [{ name: "app", image }] } }, ...spec },
});

export const cronJob = ({ schedule = "0 0 1 1 *", image = "busybox:1" } = {}) => ({
  apiVersion: "batch/v1",
  kind: "CronJob",
  metadata: { name: "web" },
  spec: { schedule, jobTemplate: { spec: { template: podTemplate({ image, pod: { restartPolicy: "Never" } }) } } },
});

const core =
  (kind) =>
  (name, fields = {}, metadata = {}) => ({ apiVersion: "v1", kind, metadata: { name, ...metadata }, ...fields });
export const configMap = (name, data = { key: "value" }, metadata = {}) => core("ConfigMap")(name, { data }, metadata);
export const secret = (name, stringData, metadata = {}) => core("Secret")(name, { stringData }, metadata);
export const service = (spec = {}, name = "web") =>
  core("Service")(name, { spec: { selector: labels, ports: [{ port: 80 }], ...spec } });
export const namespace = (name) => core("Namespace")(name);
export const claim = (spec = {}) =>
  core("PersistentVolumeClaim")("data", {
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } }, ...spec },
  });

export const envOf = (...pairs) =>
  pairs.map((pair) => ({ name: pair.split("=")[0], value: pair.slice(pair.indexOf("=") + 1) }));

const ANYTHING = { type: "object", "x-kubernetes-preserve-unknown-fields": true };

/** The definition of Widget in its own group, and a maker of Widgets. */
export function widgets(group, { spec = ANYTHING, status = false } = {}) {
  const crd = {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `widgets.${group}.example.com` },
    spec: {
      group: `${group}.example.com`,
      scope: "Namespaced",
      names: { kind: "Widget", plural: "widgets" },
      versions: [
        {
          name: "v1",
          served: true,
          storage: true,
          subresources: status ? { status: {} } : undefined,
          schema: { openAPIV3Schema: { type: "object", properties: { spec, status: ANYTHING } } },
        },
      ],
    },
  };
  const widget = (fields, metadata = {}) => ({
    apiVersion: `${group}.example.com/v1`,
    kind: "Widget",
    metadata: { name: "web", ...metadata },
    spec: fields,
  });
  return { crd, widget };
}
