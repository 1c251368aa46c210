import * as fs from "node:fs";
import * as path from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { ApiObject, App, Chart } from "cdk8s";
import { token } from "../../../sdk";
import { folderWith } from "../../support/cluster";
import { configMap, web } from "../../support/manifests";
import { isWrite, proxied } from "../../support/proxy";
import { deployed } from "../../support/stack";

describe("cdk8s", () => {
  function tree(value = "plain") {
    const app = new App({ outdir: path.join(folderWith(), "out") });
    const [front, back] = [new Chart(app, "front"), new Chart(app, "back")];
    new ApiObject(front, "a", configMap("front", { value }));
    new ApiObject(new Chart(front, "nested"), "b", configMap("nested"));
    new ApiObject(back, "c", web({ name: "back" }));
    front.addDependency(back);
    return { app, front, back };
  }
  const names = (plans) => plans.map(({ name }) => name).sort();

  test("an App is applied in the order of its dependencies, and no file is written", async () => {
    const proxy = await proxied();
    const { stack } = await deployed([], { kubeconfig: proxy.kubeconfig });
    const { app } = tree();
    stack.program.app = { cdk8s: app };
    expect(names(await stack.converge())).toEqual(["back", "front", "nested"]);
    expect(proxy.requests.find(isWrite).url).toContain("/deployments/back");
    expect(fs.existsSync(app.outdir)).toBe(false);
  });

  test("a Chart brings its nested charts, and the dependencies that no other set has", async () => {
    const { stack } = await deployed([]);
    stack.program = { front: { cdk8s: tree().front } };
    expect(names(await stack.preview())).toEqual(["back", "front", "nested"]);
    const { front, back } = tree();
    stack.program = { back: { cdk8s: back }, front: { cdk8s: front } };
    expect(names(await stack.preview())).toEqual(["back", "front", "nested"]);
  });

  test("a token inside a string carries an Output, and its secrecy", async () => {
    const { space, stack } = await deployed([]);
    const declare = (password) =>
      (stack.program.app = { cdk8s: tree(`db://${token(pulumi.secret(password))}@${token(pulumi.output(5432))}`).app });
    declare("one");
    await stack.up();
    declare("two");
    expect(await stack.converge()).toMatchObject([
      { changes: [{ path: "data.value", before: "[secret]", after: "[secret]" }] },
    ]);
    expect((await space.get(configMap("front"))).data.value).toBe("db://two@5432");
  });
});
