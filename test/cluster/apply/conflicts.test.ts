import { web } from "../../support/manifests";
import { isWrite, proxied } from "../../support/proxy";
import { APP, deployed } from "../../support/stack";

test("a write that ends otherwise than its dry run gets a warning", async () => {
  const proxy = await proxied();
  const { space, stack } = await deployed([web()], { kubeconfig: proxy.kubeconfig });
  // As a webhook would that acts on real writes only.
  proxy.intercept = async (request, response) => {
    if (!isWrite(request)) return false;
    const mutated = JSON.parse(request.body.replace("nginx:2", "mirror/nginx:2"));
    delete mutated.metadata.resourceVersion;
    const stored = await space.apply(mutated, "kubesteady");
    return !!response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(stored));
  };
  await stack.declare(web({ image: "nginx:2" })).up();
  expect(stack.said).toEqual([expect.stringContaining(`did not end up as planned at ${APP}.image`)]);
  await stack.expectEmpty();
});
