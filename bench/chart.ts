// A chart of the benchmark's objects.
import { printManifests } from "../core/sources";
import { makeObjects } from "./objects";

/** What most public charts do: ask which APIs are served, and keep a generated password through `lookup`. */
const PASSWORD = `{{- $old := lookup "v1" "Secret" .Release.Namespace "password" }}
{{- if .Capabilities.APIVersions.Has "v1/Secret" }}
apiVersion: v1
kind: Secret
metadata: { name: password }
data: { password: {{ dig "data" "password" (randAlphaNum 16 | b64enc) $old }} }
{{- end }}`;

/** The files of a chart in the folder `chart`. */
export function makeChart(count: number, asksCluster: boolean): Record<string, string> {
  const templates = makeObjects(count, "NAMESPACE").map((object, index): [string, string] => [
    `chart/templates/${index}.yaml`,
    printManifests([object]).replace("NAMESPACE", "{{ .Release.Namespace }}"),
  ]);
  return {
    "chart/Chart.yaml": "apiVersion: v2\nname: chart\nversion: 1.0.0",
    ...Object.fromEntries(templates),
    ...(asksCluster && { "chart/templates/password.yaml": PASSWORD }),
  };
}
