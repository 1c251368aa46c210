// Which containers restart, by their ids, and what the running ones have.
import { eventually } from "../support/cluster";
import { configMap, secret } from "../support/manifests";
import { answerOf, app, appService, containerIds, podsIn, running } from "../support/node";

const ON = { restartOnConfigChange: true, stableFor: 0 };

/** It answers with its version and the value that it started with. A value of "bad" makes it exit. */
const SCRIPT =
  'trap exit TERM; [ "$GREETING" = bad ] && exit 1; echo v$VERSION $GREETING > /tmp/index.html; httpd -f -p 8080 -h /tmp & wait';
const greeter = (rest = {}, source = "configMapKeyRef") =>
  app({
    script: SCRIPT,
    env: [{ name: "GREETING", valueFrom: { [source]: { name: "settings", key: "GREETING" } } }],
    ...rest,
  });
const settings = (GREETING, UNREAD = "1") => configMap("settings", { GREETING, UNREAD });

const answers = (space, text) => eventually(async () => expect(await answerOf(space)).toBe(text));

/** Every pod that a controller has made here, also those that are gone. */
const podsMade = async (space) =>
  JSON.parse(await space.kubectl("get events --field-selector=reason=SuccessfulCreate --output=json")).items.length;

test.concurrent.each(["Deployment", "StatefulSet"])(
  "a %s restarts for a key that it reads, and for nothing else",
  async (kind) => {
    const declared = (...values) => [settings(...values), greeter({ kind }), appService()];
    const { space, stack } = await running(declared("hello"), { stableFor: 0 });
    const first = await containerIds(space);
    stack.config.restartOnConfigChange = true;
    await stack.converge();
    await stack.declare(...declared("hello", "2")).converge();
    expect(await containerIds(space)).toEqual(first);

    await stack.declare(...declared("hi", "2")).converge();
    const second = await containerIds(space);
    expect(second).toHaveLength(1);
    expect(second).not.toEqual(first);
    await answers(space, "v1 hi");

    stack.config.restartOnConfigChange = false;
    await stack.declare(...declared("hey", "2")).converge();
    expect(await containerIds(space)).toEqual(second);
    await answers(space, "v1 hi");
  },
);

test.concurrent("a new image and a later resource's new Secret start one new pod, which has both", async () => {
  const { space, stack } = await running([], ON);
  const declare = (version, GREETING) => {
    stack.program = {
      app: { objects: [greeter({ version }, "secretKeyRef"), appService()] },
      config: { manifest: secret("settings", { GREETING }) },
    };
    return stack;
  };
  await declare(1, "first-secret").up({ sideBySide: true });
  await declare(2, "second-secret").up({ sideBySide: true });
  await answers(space, "v2 second-secret");
  expect(await podsMade(space)).toBe(2);
  await stack.expectEmpty();
});

test.concurrent("the up after a kill between the two writes restarts the pod", async () => {
  const { space, stack } = await running([], ON);
  const declare = (value) => {
    stack.program = { config: { manifest: settings(value) }, app: { objects: [greeter(), appService()] } };
    return stack;
  };
  await declare("hello").up();
  const first = await containerIds(space);
  await expect(declare("hi").up({ killAt: "config" })).rejects.toThrow("killed");
  expect(await containerIds(space)).toEqual(first);
  await stack.converge();
  expect(await containerIds(space)).not.toEqual(first);
  await answers(space, "v1 hi");
});

test.concurrent("config that breaks the new pod is rolled back, and the old container never stopped", async () => {
  const config = { ...ON, onFailure: "rollback", giveUpAfter: 2 };
  const { space, stack } = await running([settings("hello"), greeter(), appService()], config);
  const first = await containerIds(space);
  await expect(stack.declare(settings("bad"), greeter(), appService()).up()).rejects.toThrow(/web.*Rolled back/s);
  expect(await containerIds(space)).toEqual(first);
  expect((await space.get(settings(""))).data.GREETING).toBe("hello");
});

test.concurrent("a label that waits restarts no container, and the next rollout's pod has it", async () => {
  const labelled = (chart, version) => {
    const workload = app({ version });
    workload.spec.template.metadata.labels = { app: "web", chart };
    return workload;
  };
  const config = { stableFor: 0, rules: [{ labels: ["^chart$"], withNextRollout: true }] };
  const { space, stack } = await running([labelled("1.0", 1)], config);
  const first = await containerIds(space);
  await stack.declare(labelled("1.1", 1)).converge();
  expect(await containerIds(space)).toEqual(first);

  await stack.declare(labelled("1.1", 2)).converge();
  expect(await containerIds(space)).not.toEqual(first);
  expect(await podsIn(space, "chart=1.1")).toHaveLength(1);
  expect(await podsMade(space)).toBe(2);
});
