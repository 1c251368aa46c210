import { unique } from "../../support/cluster";
import { configMap, job, namespace, web } from "../../support/manifests";
import { deployed } from "../../support/stack";

test("a misspelt field on a new object is refused in the preview, in a new namespace too", async () => {
  const { stack } = await deployed([]);
  await expect(stack.declare(web({ spec: { replcas: 2 } })).preview()).rejects.toThrow(/Deployment .*web: .*replcas/);
  const name = unique();
  await expect(
    stack.declare(namespace(name), web({ metadata: { namespace: name }, spec: { replcas: 2 } })).preview(),
  ).rejects.toThrow("replcas");
  await expect(stack.declare({ ...web(), kind: "Deploymnet" }).preview()).rejects.toThrow(
    "does not serve Deploymnet in apps/v1",
  );
});

test("a Job that deleted itself is not run again until its manifest changes", async () => {
  const version = (image) => job({ image, spec: { ttlSecondsAfterFinished: 0 } });
  const { space, stack } = await deployed([version("busybox:1")], { wait: true });
  await space.kubectl("wait --for=delete job/task");
  await stack.expectEmpty();
  await stack.refresh();
  await stack.declare(version("busybox:1"), configMap("more")).converge();
  expect(await stack.drift()).toEqual([]);
  expect(await stack.declare(version("busybox:2"), configMap("more")).preview()).toMatchObject([{ action: "create" }]);
});

test("an up does not succeed while its objects are about to go with a Namespace that it does not declare", async () => {
  const { space, stack } = await deployed([configMap("c")], { timeout: 0.5 });
  await space.delete(namespace(space.name));
  await expect(stack.up()).rejects.toThrow(/not gone|being terminated|not found/);
});

test("characters that YAML reads as line breaks, or refuses, are stored as written", async () => {
  const data = { line: "a \u2028 b", paragraph: "a \u2029 b", next: "a\u0085b", controls: "\x7f\x9f\ufeff\uffff🙂" };
  const { space, stack } = await deployed([configMap("c", data)]);
  expect((await space.get(configMap("c"))).data).toEqual(data);
  await stack.declare(configMap("c", { ...data, next: "c \u0085 d" })).converge();
  expect((await space.get(configMap("c"))).data.next).toBe("c \u0085 d");
});

test("a Namespace that neither exists nor is declared is named, and stops the up before its first write", async () => {
  const { space, stack } = await deployed([], { timeout: 0.3 });
  const name = unique();
  stack.declare(configMap("here"), web({ metadata: { namespace: name } }));
  const notes = async () => (await stack.preview()).flatMap((plan) => plan.notes ?? []);
  expect(await notes()).toEqual([expect.stringContaining(`The Namespace ${name} does not exist`)]);
  await expect(stack.up()).rejects.toThrow(`Namespace ${name} does not exist, so nothing of this resource was written`);
  expect(await space.get(configMap("here"))).toBeUndefined();
  stack.program.app.objects.push(namespace(name));
  expect(await notes()).toEqual([]);
  await stack.converge();
});
