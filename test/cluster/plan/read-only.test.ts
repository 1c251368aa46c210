import { READ_ONLY } from "../../support/cluster";
import { configMap, job, secret, web } from "../../support/manifests";
import { APP, deployed } from "../../support/stack";

const many = (count, value = "1") => Array.from({ length: count }, (_, i) => configMap(`c${i}`, { value }));

test.each([
  ["get and list", READ_ONLY, "no permission for a dry run"],
  ["the view role in one namespace", "view", "no permission to read it, so it was compared with the last up"],
])("a preview with %s", async (_grant, grant, secretMark) => {
  const objects = (n) => [
    web({ image: `nginx:${n}` }),
    secret("s", { a: `password-${n}` }),
    job({ image: `busybox:${n}` }),
    ...many(20),
  ];
  const { space, stack } = await deployed(objects(1));
  await space.patch({ data: { value: "hand" } }, "kubectl-edit", configMap("c1"));
  stack.config.kubeconfig = await space.account(grant);
  const unverified = "no permission for a dry run";
  expect(await stack.declare(...objects(2), configMap("new")).preview()).toMatchObject([
    { name: "web", action: "update", rollout: true, changes: [{ path: `${APP}.image` }], unverified },
    { name: "task", action: "replace", unverified },
    { name: "c1", changes: [{ cause: "drift", manager: "kubectl-edit" }], unverified },
    { name: "new", action: "create", unverified },
    { name: "s", action: "update", changes: [{ path: "data.a" }], unverified: secretMark },
  ]);
  await expect(stack.up()).rejects.toThrow("Grant that permission");
});
