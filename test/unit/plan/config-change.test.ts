import { changedKeysReadBy } from "../../../core/plan/restarts/config-change";
import { configMap, web } from "../../support/manifests";

const read = (env, prefix = undefined) =>
  changedKeysReadBy(web({ container: { env, envFrom: [{ prefix, configMapRef: { name: "all" } }] } }), {
    object: configMap("all"),
    keys: ["A", "B"],
    isNew: false,
    certain: true,
  });

test("a container does not read a key of envFrom that its env overrides", () => {
  expect(read([{ name: "A", value: "own" }])).toEqual(["B"]);
  expect(read([{ name: "A" }, { name: "APP_B" }], "APP_")).toEqual(["A"]);
  expect(read([{ name: "A" }, { name: "B" }])).toBeUndefined();
});

test("it still reads a key that its env expands, or overrides only if an optional key exists", () => {
  const optional = { name: "B", valueFrom: { secretKeyRef: { name: "other", key: "b", optional: true } } };
  expect(read([{ name: "A", value: "$(A):more" }, optional])).toEqual(["A", "B"]);
});
