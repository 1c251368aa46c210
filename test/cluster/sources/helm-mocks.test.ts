import { Manifests } from "../../../sdk";
import { chartWith, configMapWith, hook } from "../../support/charts";
import { configMap } from "../../support/manifests";
import { declared, mocked } from "../../support/mocks";

test("under Pulumi's mocks, a chart is rendered as a first install, and its hooks are among its objects", async () => {
  const inputs = await mocked();
  const chart = chartWith({
    "a.yaml": configMapWith({ saw: '{{ .Release.IsUpgrade }} {{ len (lookup "v1" "Namespace" "" "default") }}' }),
    "seed.yaml": hook(configMap("seed"), "post-install"),
  });
  const { objects } = await declared(inputs, new Manifests("shop", { helm: { chart } }));
  expect(objects).toMatchObject([{ data: { saw: "false 0" } }, { metadata: { name: "seed" } }]);
});
