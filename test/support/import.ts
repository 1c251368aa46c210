// `kubesteady import` in this process, and its promise.
import * as fs from "node:fs";
import * as path from "node:path";
import { importNamespace, writeNewFiles } from "../../core/import";
import { parseObjectName } from "../../core/inspect";
import { openSession } from "../../core/kube";
import { parseDocuments } from "../../core/sources";
import { cluster, folderWith } from "./cluster";
import { TestStack } from "./stack";

/** The result, with each file's manifest by the file's name. */
export async function imported(space, { names = [], kubeconfig = undefined, ...request } = {}) {
  const out = request.out ?? path.join(folderWith(), "k8s");
  const wanted = { namespace: space.name, out, names: names.map((name) => parseObjectName(name)), ...request };
  const { result, files } = await importNamespace(kubeconfig ? openSession({ kubeconfig }).cluster : cluster, wanted);
  writeNewFiles(files);
  const read = ({ file }) => [
    path.basename(file, ".yaml"),
    parseDocuments(fs.readFileSync(file, "utf8"), file)[0].value,
  ];
  return { ...result, manifests: Object.fromEntries(files.map(read)) };
}

const withoutMarks = (map = {}) => Object.entries(map).filter(([key]) => !key.startsWith("kubesteady/"));

async function contentOf(ref) {
  const { metadata, status, ...content } = await cluster.get(ref);
  return {
    ...content,
    uid: metadata.uid,
    labels: withoutMarks(metadata.labels),
    annotations: withoutMarks(metadata.annotations),
  };
}

/** Adopts the files with the args that were printed. No field may change, and nothing may be left to say afterwards. */
export async function expectCleanAdoption({ args, objects }) {
  const contents = () => Promise.all(objects.map(contentOf));
  const before = await contents();
  const stack = new TestStack({ wait: false });
  stack.program = { app: args };

  const plans = await stack.converge();
  const findings = ({ kind, name, action, rollout, changes, kept }) => ({
    object: `${kind} ${name}`,
    action,
    rollout,
    paths: [...changes, ...kept.filter(({ reason }) => reason === "undeclared")].map(({ path }) => path),
  });
  expect(
    plans.map(findings).filter(({ action, rollout, paths }) => action !== "adopt" || rollout || paths.length > 0),
  ).toEqual([]);
  expect(plans).toHaveLength(objects.length);
  expect(await contents()).toEqual(before);

  stack.program = { app: { ...args, adopt: undefined } };
  await stack.expectEmpty();
  expect(await stack.drift()).toEqual([]);
  return stack;
}
