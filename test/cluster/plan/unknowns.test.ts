import * as pulumi from "@pulumi/pulumi";
import { UNKNOWN } from "../../../core/model/json";
import { configMap, secret, web } from "../../support/manifests";
import { proxied } from "../../support/proxy";
import { APP, deployed } from "../../support/stack";

const unknown = () => pulumi.output(pulumi.unknown);

describe("unknowns", () => {
  test("an unknown value is shown as unknown and never sent", async () => {
    const proxy = await proxied();
    const { stack } = await deployed([web(), configMap("same")], { kubeconfig: proxy.kubeconfig });
    const plans = await stack
      .declare(web({ image: unknown() }), configMap("same"), secret("new", { key: unknown() }))
      .preview();
    expect(plans).toMatchObject([
      { action: "update", rollout: "unknown", changes: [{ path: `${APP}.image`, after: "[unknown]" }] },
      { action: "create", changes: [{ path: "data.key", after: "[unknown]" }] },
    ]);
    expect(JSON.stringify([plans, proxy.requests])).not.toContain(UNKNOWN);
    await expect(stack.up()).rejects.toThrow("not known");
  });

  test("an unknown name predicts no delete", async () => {
    const { stack } = await deployed([configMap("a")]);
    expect(await stack.declare(configMap(unknown())).preview()).toMatchObject([
      { kind: "ConfigMap", name: "[unknown]" },
    ]);
  });

  test("with an unknown kubeconfig, the plan is made from the state", async () => {
    const { stack } = await deployed([web()]);
    stack.program.app = { kubeconfig: unknown(), objects: [web({ image: "nginx:2" })] };
    expect(await stack.preview()).toMatchObject([
      { action: "update", rollout: true, unverified: "the cluster is not known yet" },
    ]);
  });
});
