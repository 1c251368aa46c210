import { pausePeriodOf, reloadsFor } from "../../../core/kinds/reloader";
import { configMap, web } from "../../support/manifests";
import { reloaderCases } from "../../support/reloader-cases";

test.each(reloaderCases)("$name reloads: $reloads", ({ workload, reloads }) => {
  expect(reloadsFor(workload, configMap("settings"))).toBe(reloads);
});

test("the ConfigMap's own annotations opt it in to a search, and out of everything", () => {
  const workload = (wanted) => reloaderCases.find(({ name }) => name === wanted).workload;
  const annotated = (key) => configMap("settings", {}, { annotations: { [`reloader.stakater.com/${key}`]: "true" } });
  expect(reloadsFor(workload("search-unmatched"), annotated("match"))).toBe(true);
  expect(reloadsFor(workload("named-unused"), annotated("ignore"))).toBe(false);
});

test("a pause period is a Go duration", () => {
  const seconds = (text) =>
    pausePeriodOf(web({ metadata: { annotations: { "deployment.reloader.stakater.com/pause-period": text } } }))
      .seconds;
  expect(["1h2m", "1.5s", "500ms", "0", "5", "", "1d"].map(seconds)).toEqual([3720, 1.5, 0.5, 0, NaN, NaN, NaN]);
});
