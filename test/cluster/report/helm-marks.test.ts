import { renderMarkdown } from "../../../core/report/markdown";
import { renderDiagnostics } from "../../../core/report/text";
import { folderWith, run, Space } from "../../support/cluster";
import { configMap } from "../../support/manifests";
import { report } from "../../support/reports";
import { TestStack } from "../../support/stack";

const aboutHelm = (text) => text.split("\n").filter((line) => /helm/i.test(line));

test("Helm's marks on adopted releases take one line, at the adoption and after it", async () => {
  const space = await Space.create();
  const releases = ["one", "two", "three"];
  const objectsOf = (release) => ["a", "b"].map((name) => configMap(`${release}-${name}`));
  for (const release of releases) {
    const chart = folderWith({
      "Chart.yaml": "apiVersion: v2\nname: chart\nversion: 1.0.0",
      ...Object.fromEntries(objectsOf(release).map((object, index) => [`templates/${index}.yaml`, object])),
    });
    await run("helm", ["install", release, chart, "--namespace", space.name]);
  }
  const stack = new TestStack({ namespace: space.name, adopt: true }).declare(...releases.flatMap(objectsOf));

  const adoption = await stack.up();
  for (const text of [renderDiagnostics(adoption), renderMarkdown(report(adoption))]) {
    expect(aboutHelm(text)).toEqual([
      expect.stringMatching(/6 objects were deployed by Helm \(one, t\w+ and t\w+\), which must let go/),
    ]);
  }
  expect(renderDiagnostics(await stack.preview())).toMatch(/^! 6 objects were deployed by Helm .*revertManagers.*$/);
});
