import { chartWith, hook } from "../support/charts";
import { claim, job } from "../support/manifests";
import { app, answerOf, appService, image, running, shell, volumeFor } from "../support/node";

const volumes = [{ name: "db", persistentVolumeClaim: { claimName: "db" } }];
const container = (script) => ({
  name: "db",
  image: image(),
  command: shell(script),
  volumeMounts: [{ name: "db", mountPath: "/db" }],
});

/** A chart whose hook leaves the file /db/migrated-VERSION. */
async function release(workload, config = {}) {
  const { space, stack } = await running([], { stableFor: 1, ...config });
  await volumeFor(space, "db");
  const migrate = job({ name: "migrate" });
  Object.assign(migrate.spec.template.spec, {
    volumes,
    containers: [container("touch /db/migrated-{{ .Values.version }}")],
  });
  const chart = chartWith({
    "db.yaml": { ...claim(), metadata: { name: "db" }, spec: { ...claim().spec, storageClassName: space.name } },
    "web.yaml": workload,
    "service.yaml": appService(),
    "migrate.yaml": hook(migrate, "post-install,post-upgrade"),
  });
  const up = (version) => Object.assign(stack, { program: { app: { helm: { chart, values: { version } } } } }).up();
  return { space, stack, up };
}

const MIGRATED = "test -f /db/migrated-{{ .Values.version }}";
const afterInit = (script) =>
  app({ version: "{{ .Values.version }}", pod: { volumes, initContainers: [container(script)] } });

test.concurrent(
  "pods that wait in an init container for a post- hook do not hold it back, and are awaited",
  async () => {
    const { space, stack, up } = await release(afterInit(`until ${MIGRATED}; do sleep 1; done`));
    await up(1);
    expect((await space.get()).status.readyReplicas).toBe(1);
    expect(stack.said.join("\n")).toContain("wait in an init container, so the hooks run now");
    await up(2);
    expect(await answerOf(space)).toBe("v2");
    await stack.expectEmpty();
  },
);

test.concurrent("neither do pods whose init container crashes until the hook has run", async () => {
  const { space, up } = await release(afterInit(MIGRATED));
  await up(1);
  expect((await space.get()).status.readyReplicas).toBe(1);
});

test.concurrent("an init container that the hook does not help still fails the update", async () => {
  const { space, up } = await release(afterInit("exit 3"), { giveUpAfter: 2 });
  await expect(up(1)).rejects.toThrow(/web: failed.*init container db ended with exit code 3/);
  expect((await space.get(job({ name: "migrate" }))).status.succeeded).toBe(1);
});

test.concurrent("any other wait names the hook that it holds back", async () => {
  const { space, up } = await release(app({ script: "exit 1" }), { giveUpAfter: 2 });
  await expect(up(1)).rejects.toThrow(`It holds back the post-install hook Job ${space.name}/migrate.`);
  expect(await space.get(job({ name: "migrate" }))).toBeUndefined();
});
