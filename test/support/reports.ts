// Plans and reports for the tests of the views.
import { describeUnapproved } from "../../core/report/approval";
import { gravestFirst } from "../../core/report/report";
import { Shown } from "../../core/shown";

export const object = (name, more = {}) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  namespace: "prod",
  name,
  action: "update",
  rollout: false,
  changes: [],
  kept: [],
  ...more,
});
export const changing = (name, after, more = {}) =>
  object(name, { changes: [{ path: "data.key", before: "old", after, cause: "program", ...more }] });
export const report = (objects = [changing("a", "new")], more = {}) => ({
  version: 1,
  command: "preview",
  project: "shop",
  stack: "dev",
  objects: gravestFirst(objects),
  other: [],
  resources: [],
  ...more,
});

export const deployment = (name, more = {}) => object(name, { apiVersion: "apps/v1", kind: "Deployment", ...more });
export const change = (path, before, after, more = {}) => ({ path, before, after, cause: "program", ...more });
export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
export const crd = (name, more = {}) =>
  object(name, {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    namespace: undefined,
    ...more,
  });

/** How `plans` go beyond `approved`, in words. */
export const unapproved = (approved, plans) =>
  Shown.of(approved)
    .graverIn(plans)
    .map((graver) => describeUnapproved(graver, approved));
