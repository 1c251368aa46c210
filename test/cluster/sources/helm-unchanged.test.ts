// An unchanged chart is not rendered again, and no change is missed for that.
import * as fs from "node:fs";
import * as pulumi from "@pulumi/pulumi";
import { useFreshHelm } from "../../support/chart-servers";
import { chartWith, configMapWith, LOOKED_UP_PASSWORD, secretWith } from "../../support/charts";
import { folderWith } from "../../support/files";
import { deployed } from "../../support/stack";
import { parseOutput } from "../../support/stored";

const helm = useFreshHelm();

async function installed() {
  const { space, stack } = await deployed([]);
  const chart = chartWith({
    "a.yaml": configMapWith({ text: '{{ .Values.file }} {{ .Values.given }} {{ .Files.Get "text" }}' }),
    "db.yaml": secretWith({ password: LOOKED_UP_PASSWORD, key: "{{ randAlphaNum 16 }}" }),
  });
  const file = `${folderWith({ values: "file: 1" })}/values`;
  stack.program.app = { helm: { chart, valueFiles: [file], values: { given: pulumi.secret("hunter2-one") } } };
  await stack.up();
  /** What a preview would change, and whether it ran Helm. */
  const preview = async () => {
    const before = helm.commands();
    const changed = (await stack.preview()).map(({ name }) => name);
    return { changed, rendered: helm.commands() !== before };
  };
  return { space, stack, chart, file, preview, args: stack.program.app };
}

test("a preview runs no Helm until the chart or a value changes, and sees a new transform without it", async () => {
  const { stack, chart, file, preview, args } = await installed();
  expect(await preview()).toEqual({ changed: [], rendered: false });
  expect(stack.plainState()).not.toMatch(/savedRender|hunter2/);

  args.transform = (object) => (object.kind === "ConfigMap" ? { ...object, immutable: false } : object);
  expect(await preview()).toEqual({ changed: ["a"], rendered: false });
  delete args.transform;

  fs.writeFileSync(file, "file: 2");
  expect(await preview()).toEqual({ changed: ["a"], rendered: true });
  fs.writeFileSync(file, "file: 1");

  fs.writeFileSync(`${chart}/text`, "new");
  expect(await preview()).toEqual({ changed: ["a"], rendered: true });
  fs.rmSync(`${chart}/text`);

  args.helm.values.given = pulumi.secret("hunter2-two");
  expect(await preview()).toEqual({ changed: ["a"], rendered: true });
  await stack.up();
  expect(await preview()).toEqual({ changed: [], rendered: false });
});

test("it is rendered again if a password that it looks up was rotated, or the cluster is another", async () => {
  const { space, stack, preview } = await installed();
  const { outputs } = stack.state.get("app");
  const { __state } = outputs;
  outputs.__state = JSON.stringify({ ...parseOutput(__state), cluster: { server: "https://other", uid: "other" } });
  expect((await preview()).rendered).toBe(true);
  outputs.__state = __state;

  await space.patch({ stringData: { password: "rotated" } }, "someone", secretWith({}));
  expect(await preview()).toEqual({ changed: [], rendered: true });
});
