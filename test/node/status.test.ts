import { configMap } from "../support/manifests";
import { eventually } from "../support/cluster";
import { statusOf } from "../support/inspect";
import { answerOf, app, appService, running } from "../support/node";

const deploymentOf = async (stack) => (await statusOf(stack))[0].objects.find(({ kind }) => kind === "Deployment");

test.concurrent("a workload is stale for as long as its container has the old value", async () => {
  const web = app({
    script: "trap exit TERM; echo $WORD > /tmp/index.html; httpd -f -p 8080 -h /tmp & wait",
    container: { envFrom: [{ configMapRef: { name: "settings" } }] },
  });
  const { space, stack } = await running([configMap("settings", { WORD: "old" }), web, appService()], { stableFor: 2 });
  await stack.declare(configMap("settings", { WORD: "new" }), web, appService()).up();
  await eventually(async () => expect(await answerOf(space)).toBe("old"));
  expect(await deploymentOf(stack)).toMatchObject({ health: "healthy", stale: [{ name: "settings", pods: 1 }] });

  await space.kubectl("rollout restart deploy/web");
  await eventually(async () => expect((await deploymentOf(stack)).stale).toBeUndefined());
  await eventually(async () => expect(await answerOf(space)).toBe("new"));
});

test.concurrent("a workload whose container keeps exiting is unhealthy, with its exit code", async () => {
  const { stack } = await running([app({ script: "exit 7" })], { wait: false });
  await eventually(async () =>
    expect(await deploymentOf(stack)).toMatchObject({
      health: "unhealthy",
      pods: { ready: 0, wanted: 1 },
      causes: [expect.stringContaining("ended with exit code 7")],
    }),
  );
});
