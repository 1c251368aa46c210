// What needs a second cluster.
import { once } from "node:events";
import * as fs from "node:fs";
import * as net from "node:net";
import { startSandbox } from "../../dist/sandbox/sandbox";
import { adminConfig } from "../support/cluster";
import { configMap } from "../support/manifests";
import { actions, js, newProject } from "../support/project";
import { deployed } from "../support/stack";

let other;
beforeAll(async () => (other = await startSandbox()));
afterAll(() => other.stop());

test("a kubeconfig that leads to another cluster is refused by up, refresh and destroy", async () => {
  const { project, program, plan } = await newProject();
  program(`new Manifests("app", { objects: ${js([configMap("c")])} });`);
  await project.up();
  for (const command of ["up", "refresh", "destroy"]) {
    const { code, output } = await project.attempt("pulumi", [command, "--yes", "--skip-preview"], {
      KUBECONFIG: other.kubeconfig,
    });
    expect([code !== 0, output]).toEqual([true, expect.stringContaining("now leads to a different cluster")]);
    expect(output).not.toMatch(/\n\s+at .*:\d+/);
  }
  expect(actions(await plan())).toEqual([]);
});

test("two clusters that answer at one URL each get their own object", async () => {
  const configs = [adminConfig(), JSON.parse(fs.readFileSync(other.kubeconfig, "utf8"))];
  const ports = configs.map(({ clusters }) => Number(new URL(clusters[0].cluster.server).port));
  // As a gateway does, it goes by the name in the TLS greeting. Both are in an API server's certificate.
  const names = ["kubernetes", "kubernetes.default"];
  const sockets = [];
  const gateway = net.createServer((socket) =>
    socket.once("data", (hello) => {
      const upstream = net.connect(ports[Number(hello.includes(names[1]))], "127.0.0.1");
      upstream.write(hello);
      sockets.push(socket.pipe(upstream), upstream.pipe(socket));
    }),
  );
  await once(gateway.listen(0, "127.0.0.1"), "listening");
  try {
    const { space, stack } = await deployed([], { namespace: "default" });
    const resource = (index, objects) => {
      const address = { server: `https://127.0.0.1:${gateway.address().port}`, "tls-server-name": names[index] };
      Object.assign(configs[index].clusters[0].cluster, address);
      return { kubeconfig: js(configs[index]), objects };
    };
    const object = configMap(space.name, undefined, { namespace: "default" });
    stack.program = { first: resource(0, [object]), second: resource(1, [object]) };
    await stack.up();
    await stack.expectEmpty();
    stack.program.first = resource(0, []);
    expect(await stack.converge()).toMatchObject([{ action: "delete" }]);
    expect(await space.get(object)).toBeUndefined();
  } finally {
    gateway.close();
    for (const socket of sockets) socket.destroy();
  }
});
