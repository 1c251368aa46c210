import { configMap, envOf, web } from "../../support/manifests";
import { APP, deployed } from "../../support/stack";
import { speltOut } from "../../support/stored";

const withValues = web({
  env: envOf("TOKEN=hunter2-env"),
  container: { args: ["--verbose", "--key=hunter2-arg"] },
  pod: { hostAliases: [{ ip: "10.9.8.7", hostnames: ["hunter2.example.com"] }] },
});
const withoutValues = web({ image: "nginx:1.1", container: { args: ["--verbose"] } });

function expectHidden(plans) {
  expect(JSON.stringify(plans)).not.toMatch(/hunter2|10\.9\.8\.7/);
  expect(plans[0].changes).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ path: `${APP}.env[name=TOKEN]`, before: { name: "TOKEN", value: "[secret]" } }),
      expect.objectContaining({ path: `${APP}.image`, after: "nginx:1.1" }),
    ]),
  );
}

test("with no record of an object, the values that we wrote are not shown", async () => {
  const { space, stack } = await deployed([withValues, configMap("c", { a: "1", pin: "hunter2" })]);
  await space.editContainer({ args: ["--verbose", "--key=hunter2-arg", "--debug"], workingDir: "/theirs" });
  stack.exportable = false;
  stack.program = { renamed: { objects: [withoutValues, configMap("c", { a: "1" })] } };
  const plans = await stack.preview();
  expectHidden(plans);
  expect(plans[0].kept).toMatchObject([{ path: `${APP}.workingDir`, value: "/theirs" }]);
});

test("what a killed run wrote is not shown, and does not reach the state", async () => {
  const { stack } = await deployed([web({ container: { args: ["--verbose"] } })]);
  const state = new Map(stack.state);
  await stack.declare(withValues).up();
  stack.state = state;
  expectHidden(await stack.declare(withoutValues).converge());
  expect(speltOut(JSON.stringify([...stack.state]))).not.toContain("hunter2");
});
