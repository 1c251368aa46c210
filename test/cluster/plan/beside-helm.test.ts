// test/interop/helm.test.ts has more of these, on Helm 3 and Helm 4.
import { besideHelm, chartOfAllEvents, chartWithRollbackHooks } from "../../support/beside-helm";

test("install, upgrade and uninstall give Helm's objects, Helm's order of hooks, and leave what Helm leaves", async () => {
  const { expected, actual } = await besideHelm(chartOfAllEvents(), [{ color: "red" }, { color: "blue" }]);
  expect(expected.history).toContain("Complete migrate");
  expect(actual).toEqual(expected);
});

test("a failed upgrade runs the rollback hooks that Helm's own rollback does, in the same order", async () => {
  const { expected, actual } = await besideHelm(chartWithRollbackHooks(), [{ image: "one" }, { image: "crash" }], true);
  expect(expected.history).toEqual(expect.arrayContaining(["ADDED before-one", "Complete undo", "ADDED after-one"]));
  expect(actual).toEqual(expected);
});
