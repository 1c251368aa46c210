import { Activity } from "../../../core/apply/activity";
import * as pulumi from "@pulumi/pulumi";
import { applyChangeSet } from "../../../core/apply/apply";
import { EndedPods } from "../../../core/apply/ended-pods";
import { Replanner } from "../../../core/set/again";
import { planSet, resolveSet } from "../../../core/set/plan";
import { combine } from "../../../core/rules/combine-settings";
import { Run } from "../../../provider/run/run";
import { decodeProgram } from "../../../provider/stored/inputs";
import { decodeState } from "../../../provider/stored/outputs";
import { configMap, job, secret, web } from "../../support/manifests";
import { isWrite, proxied } from "../../support/proxy";
import { deployed } from "../../support/stack";

test("planning writes nothing, and its ChangeSet can be carried out after a JSON round trip", async () => {
  const proxy = await proxied();
  const { space, stack } = await deployed([web({ replicas: 0 }), job()], { kubeconfig: proxy.kubeconfig });
  const { inputs, outputs } = stack.state.get("app");
  const [state, stored] = [decodeState(outputs), decodeProgram(inputs)];
  const manifests = [web({ replicas: 0, image: "nginx:2" }), job({ image: "busybox:2" }), configMap("new")];
  const program = { ...stored, objects: manifests.map((manifest) => ({ manifest })) };
  const run = new Run(stack.host());
  run.stack.identify({ name: stack.name });
  const scope = await run.openScope(combine(stack.config), state.access, state);

  proxy.requests.length = 0;
  const set = await planSet(await resolveSet(scope, program, state.access, state), scope.stack.restarts.open(scope));
  const { changeSet } = set;
  expect(proxy.requests.filter(isWrite)).toEqual([]);
  const copy = JSON.parse(JSON.stringify(changeSet));
  expect(copy).toEqual(changeSet);
  expect(copy.waves.map((wave) => wave.map(({ verb }) => verb))).toEqual([["create"], ["apply", "deferred"]]);

  // The Deployment's controller may have written status since.
  for (const operation of copy.waves.flat()) delete operation.preconditions?.resourceVersion;
  const context = { session: scope.session, stack: scope.marks.stack, signal: new AbortController().signal };
  const { written, failure } = await applyChangeSet(copy, {
    ...context,
    activity: new Activity(),
    endedPods: new EndedPods(),
    say: () => undefined,
    masker: async () => String,
    planAgain: async (...step) => JSON.parse(JSON.stringify(await new Replanner(scope, set).planAgain(...step))),
  });
  expect([written.size, failure, (await space.container()).image]).toEqual([3, undefined, "nginx:2"]);
});

test("a new object's plan has its body, masked, and the server's warnings", async () => {
  const { space, stack } = await deployed([]);
  await space.kubectl(`label namespace/${space.name} pod-security.kubernetes.io/warn=restricted`);
  const objects = (image) => [
    web({ image, replicas: 0 }),
    secret("s", { a: "hunter2" }),
    configMap("c", { a: "1", b: pulumi.secret("hunter2") }),
  ];
  const warnings = [expect.stringContaining("would violate PodSecurity")];
  const plans = await stack.declare(...objects("nginx:1")).converge();
  expect(Object.fromEntries(plans.map((plan) => [plan.name, plan]))).toMatchObject({
    web: { warnings },
    s: { manifest: { data: { a: "[secret]" } } },
    c: { manifest: { data: { a: "1", b: "[secret]" } } },
  });
  expect(await stack.declare(...objects("nginx:2")).converge()).toMatchObject([{ action: "update", warnings }]);
});
