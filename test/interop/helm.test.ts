// Helm's own install, upgrade and uninstall are the oracle, and the same Helm renders for kubesteady.
import * as path from "node:path";
import { installPackage } from "../../dist/sandbox/tools";
import { besideHelm, chartOfAllEvents, chartWithFailingHook, runHelm } from "../support/beside-helm";
import { chartWith, configMapWith } from "../support/charts";
import { configMap, widgets } from "../support/manifests";
import { deployed } from "../support/stack";

describe.each(["3.19", "4.2"])("Helm %s", (version) => {
  const { PATH } = process.env;
  beforeAll(async () => {
    const isInstalled = async () => (await runHelm(["version", "--short"])).startsWith(`v${version}.`);
    if (!(await isInstalled())) {
      process.env.PATH = [path.join(installPackage(`kubernetes-helm=${version}`), "bin"), PATH].join(path.delimiter);
    }
    expect(await isInstalled()).toBe(true);
  });
  afterAll(() => (process.env.PATH = PATH));

  test("every event gives the same objects, the same order of hooks, and the same leftovers", async () => {
    const { expected, actual } = await besideHelm(chartOfAllEvents(), [{ color: "red" }, { color: "blue" }]);
    expect(expected.history).toContain("Complete migrate");
    expect(actual).toEqual(expected);
  });

  test.each(["before-hook-creation", "hook-failed,hook-succeeded"])(
    "a failed hook stops the upgrade at the same point, with the policy %s",
    async (policy) => {
      const revisions = [{ image: "one" }, { image: "crash" }, { image: "two" }];
      const { expected, actual } = await besideHelm(chartWithFailingHook(policy), revisions);
      expect(expected.results.map(({ failed }) => failed)).toEqual([false, true, false, false]);
      expect(actual).toEqual(expected);
    },
  );

  test("a chart sees its own CRDs, and may use a kind that its templates define", async () => {
    const { space, stack } = await deployed([]);
    const [own, templated] = [widgets(`${space.name}a`), widgets(`${space.name}b`)];
    const has = `{{ .Capabilities.APIVersions.Has "${own.crd.spec.group}/v1" }}`;
    const templates = { "a.yaml": configMapWith({ has }), "crd.yaml": templated.crd, "w.yaml": templated.widget({}) };
    stack.program.app = { helm: { chart: chartWith(templates, { "crds/w.yaml": own.crd }) } };
    await stack.converge();
    expect((await space.get(configMap("a"))).data).toEqual({ has: "true" });
  });
});
