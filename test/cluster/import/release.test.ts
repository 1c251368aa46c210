import * as fs from "node:fs";
import { importRelease, writeNewFiles } from "../../../core/import";
import { openSession } from "../../../core/kube";
import { releaseImportLines, renderLines } from "../../../core/report";
import { runHelm } from "../../support/beside-helm";
import { chartWith, LOOKED_UP_PASSWORD, secretWith } from "../../support/charts";
import { cluster, folderWith, Space } from "../../support/cluster";
import { imported } from "../../support/import";
import { web } from "../../support/manifests";
import { TestStack } from "../../support/stack";

const chart = chartWith(
  {
    "web.yaml": web({ image: "{{ .Values.image }}", annotations: { values: "{{ toJson .Values | sha256sum }}" } }),
    "secret.yaml": secretWith({ password: LOOKED_UP_PASSWORD }),
  },
  { "values.yaml": "image: nginx:1\nremoved: 1\n" },
);

test("gives the args and values under which a release is adopted as it is", async () => {
  const space = await Space.create();
  const values = {
    image: "nginx:2",
    removed: null,
    words: ["yes", "010", "1e3", "a\nb"],
    token: "hunter2",
    big: 12345678,
  };
  const helm = (...args) => runHelm([...args, "--namespace", space.name], JSON.stringify(values));
  await helm("install", "shop", chart);
  await helm("upgrade", "shop", chart, "--values", "-");
  await expect(helm("upgrade", "shop", chart, "--set", "image=")).rejects.toThrow();
  const request = { namespace: space.name, release: "shop", out: folderWith() };

  const { result, files } = await importRelease(cluster, request);
  writeNewFiles(files);
  expect(result).toMatchObject({
    revision: 2,
    laterRevision: "failed",
    args: { helm: { chart: "shop", version: "1.0.0", releaseName: "shop", namespace: space.name }, adopt: true },
  });
  expect(fs.statSync(result.args.helm.valueFiles[0]).mode & 0o777).toBe(0o600);
  const text = renderLines(releaseImportLines(result));
  expect(text).toContain("Values may hold passwords");
  expect(text + JSON.stringify(result)).not.toContain("hunter2");
  expect((await imported(space)).objects).toEqual([]);

  const stack = new TestStack({ wait: false });
  stack.program = { app: { ...result.args, helm: { ...result.args.helm, chart } } };
  const adoption = { action: "adopt", rollout: false, changes: [] };
  expect(await stack.converge()).toMatchObject([adoption, adoption]);

  await expect(importRelease(cluster, { ...request, release: "shpo" })).rejects.toThrow(
    /no Helm release shpo .* It has shop/,
  );
  const viewer = openSession({ kubeconfig: await space.account("view") }).cluster;
  await expect(importRelease(viewer, request)).rejects.toThrow("Helm keeps a release in Secrets");
});
