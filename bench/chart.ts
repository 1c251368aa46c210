// Charts of the benchmark's objects.
import { isCrd } from "../core/kinds";
import type { KubeDocument } from "../core/model";
import { printManifests } from "../core/sources";

/** What most public charts do: ask which APIs are served, and keep a generated password through `lookup`. */
const PASSWORD = `{{- $old := lookup "v1" "Secret" .Release.Namespace "password" }}
{{- if .Capabilities.APIVersions.Has "v1/Secret" }}
apiVersion: v1
kind: Secret
metadata: { name: password }
data: { password: {{ dig "data" "password" (randAlphaNum 16 | b64enc) $old }} }
{{- end }}`;

/** Stands for the release's namespace in the objects of a chart. */
export const NAMESPACE = "NAMESPACE";

/** The files of a chart in this folder. */
export function makeChart(folder: string, objects: KubeDocument[]): Record<string, string> {
  const files = objects.map((object, index): [string, string] =>
    isCrd(object)
      ? [`${folder}/crds/${index}.yaml`, printManifests([object]).replaceAll(NAMESPACE, "charted")]
      : [`${folder}/templates/${index}.yaml`, printManifests([object]).replace(NAMESPACE, "{{ .Release.Namespace }}")],
  );
  return {
    [`${folder}/Chart.yaml`]: `apiVersion: v2\nname: ${folder}\nversion: 1.0.0`,
    [`${folder}/templates/password.yaml`]: PASSWORD,
    ...Object.fromEntries(files),
  };
}
