// Small charts. A template is text, or an object whose strings hold template actions.
import { folderWith } from "./files";
import { configMap, job } from "./manifests";

/** Unlike JSON.stringify, leaves the quotes inside an action as they are. */
const asTemplate = (template) =>
  typeof template === "string"
    ? template
    : JSON.stringify(template).replace(/\{\{ .*? \}\}/g, (action) => action.replaceAll('\\"', '"'));

export function chartWith(templates, otherFiles = {}) {
  return folderWith({
    "Chart.yaml": { apiVersion: "v2", name: "shop", version: "1.0.0" },
    ...Object.fromEntries(
      Object.entries(templates).map(([name, template]) => [`templates/${name}`, asTemplate(template)]),
    ),
    ...otherFiles,
  });
}

export const configMapWith = (data) => configMap("a", data);
export const secretWith = (stringData, name = "db") => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name },
  stringData,
});
export const onlyIf = (condition, template) => `{{ if ${condition} }}${asTemplate(template)}{{ end }}`;

export function hook(object, events, { weight = undefined, policy = undefined } = {}) {
  const annotations = { "helm.sh/hook": events, "helm.sh/hook-weight": weight, "helm.sh/hook-delete-policy": policy };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

/** A Job that fails at once if its image has "crash" in its name. */
export const task = (name, image = "busybox:1") => job({ name, image, spec: { backoffLimit: 0 } });

/** As stock database charts have it: the live password if there is one, and else a new one. */
export const LOOKED_UP_PASSWORD =
  '{{ (dig "data" "password" "" (lookup "v1" "Secret" .Release.Namespace "db") | b64dec) | default (randAlphaNum 16) }}';
export const CHECKSUM = '{{ include (print $.Template.BasePath "/secret.yaml") . | sha256sum }}';
