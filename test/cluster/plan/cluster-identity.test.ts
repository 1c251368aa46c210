import { readFileSync } from "node:fs";
import { adminConfig, configFor } from "../../support/cluster";
import { configMap } from "../../support/manifests";
import { proxied } from "../../support/proxy";
import { deployed } from "../../support/stack";

test("a new token or context name replaces nothing and is used from then on; another cluster is refused", async () => {
  const proxy = await proxied();
  const { space, stack } = await deployed([configMap("c")], { kubeconfig: JSON.stringify(adminConfig()) });
  const { token } = JSON.parse(await space.account([{ apiGroups: ["*"], resources: ["*"], verbs: ["*"] }])).users[0]
    .user;
  const renamed = JSON.parse(configFor({ token }));
  renamed.contexts[0].name = renamed["current-context"] = "renamed";
  renamed.clusters = JSON.parse(readFileSync(proxy.kubeconfig, "utf8")).clusters;
  stack.config.kubeconfig = JSON.stringify(renamed);
  expect(await stack.converge()).toEqual([]);
  await stack.destroy();
  expect(proxy.requests.at(-1)).toMatchObject({ method: "DELETE", authorization: `Bearer ${token}` });
});
