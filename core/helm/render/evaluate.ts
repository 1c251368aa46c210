import type { Json } from "../../model/json";
import { writeChart } from "./chart";
import { templateOffline } from "./helm";

/** What Helm makes of one expression of its template language, by way of a chart of one line. */
export async function evaluate(expression: string, scratch: string, valueFiles: string[] = []): Promise<Json> {
  const files = {
    "Chart.yaml": "{ apiVersion: v2, name: values, version: 1.0.0 }",
    "templates/result.yaml": `result: {{ ${expression} | toJson }}`,
  };
  const location = writeChart(Object.entries(files), scratch);
  const request = { location, releaseName: "values", namespace: "default", skipCrds: true, values: {}, valueFiles };
  return JSON.parse(/^result: (.*)/m.exec(await templateOffline(request))?.[1] ?? "null") as Json;
}
