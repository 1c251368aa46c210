// test/interop/helm.test.ts has more of these, on Helm 3 and Helm 4.
import { besideHelm, chartOfAllEvents } from "../../support/beside-helm";

test("install, upgrade and uninstall give Helm's objects, Helm's order of hooks, and leave what Helm leaves", async () => {
  const { expected, actual } = await besideHelm(chartOfAllEvents(), [{ color: "red" }, { color: "blue" }]);
  expect(expected.history).toContain("Complete migrate");
  expect(actual).toEqual(expected);
});
