import { createHash } from "node:crypto";
import { CHECKSUM, chartWith, hook, onlyIf, secretWith, task } from "../../support/charts";
import { web } from "../../support/manifests";
import { deployed } from "../../support/stack";

async function release(templates) {
  const { space, stack } = await deployed([]);
  const chart = chartWith(templates);
  const declare = (values = {}, more = {}) =>
    Object.assign(stack, { program: { app: { helm: { chart, values, ...more } } } });
  const secret = async (name = "db") => {
    const { data } = await space.get(secretWith({}, name));
    return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, atob(value)]));
  };
  return { space, stack, declare, secret };
}

const summary = (plans) =>
  plans
    .filter(({ action }) => action !== "none")
    .map(({ action, name, rollout }) => `${action} ${name}${rollout ? " rolls" : ""}`);

/** A Secret with the generated `$password`, and with `more` once the value `more` is set. */
const growing = (more) => `{{ $password := randAlphaNum 24 }}{{ $other := randAlphaNum 24 }}
apiVersion: v1
kind: Secret
metadata: { name: db }
stringData:
  password: {{ quote $password }}
  user: "{{ .Values.user }}"
  {{ if .Values.more }}more: {{ ${more} | quote }}{{ end }}`;

const app = { "secret.yaml": growing("$other"), "web.yaml": web({ annotations: { checksum: CHECKSUM } }) };
const killed = (stack) => expect(stack.up({ killAt: "app" })).rejects.toThrow("killed");

describe("a generated value that is live is kept, with the pods,", () => {
  test.each([
    ["was killed", killed],
    [
      "is missing from an imported state",
      async (stack) => {
        const before = new Map(stack.state);
        await stack.up();
        stack.state = before;
      },
    ],
  ])("when the upgrade that made it %s", async (_how, upgradeUnrecorded) => {
    const { space, declare, secret } = await release(app);
    await declare().up();
    await upgradeUnrecorded(declare({ more: true }));
    const live = [await secret(), await space.template()];
    expect(live[0].more).toHaveLength(24);
    expect(summary(await declare({ more: true }).converge())).toEqual([]);
    expect([await secret(), await space.template()]).toEqual(live);
  });

  test("when the program and the state both go back to before it was regenerated", async () => {
    const { space, stack, declare, secret } = await release(app);
    await declare().up();
    const before = new Map(stack.state);
    await declare({}, { regenerate: { "Secret/db": 1 } }).up();
    const live = [await secret(), await space.template()];
    stack.state = before;
    expect(summary(await declare().converge())).toEqual([]);
    expect([await secret(), await space.template()]).toEqual(live);
  });
});

test("after a killed upgrade, a further change to the Secret still rolls the pods", async () => {
  const { declare, secret } = await release(app);
  await declare().up();
  await killed(declare({ more: true }));
  const live = await secret();
  const plans = await declare({ more: true, user: "bob" }).converge();
  expect(summary(plans).sort()).toEqual(["update db", "update web rolls"]);
  expect(await secret()).toEqual({ ...live, user: "bob" });
});

test("a killed upgrade's hook keeps its password, and its Job with a generated name is not made twice", async () => {
  const { space, declare, secret } = await release({
    "secret.yaml": growing("1"),
    "hook.yaml": onlyIf(".Values.more", hook(secretWith({ key: "{{ randAlphaNum 16 }}" }, "seed"), "pre-upgrade")),
    "job.yaml": onlyIf(".Values.more", task("migrate-{{ randAlphaNum 5 | lower }}")),
  });
  await declare().up();
  await killed(declare({ more: true }));
  const live = [await secret("seed"), await space.kubectl("get jobs --output=name")];
  await declare({ more: true }).up();
  expect([await secret("seed"), await space.kubectl("get jobs --output=name")]).toEqual(live);
});

test("a rotated password is no drift, the text around it is, and the state brings back a deleted one", async () => {
  const { space, stack, declare, secret } = await release({
    "secret.yaml": secretWith({ url: "db://{{ randAlphaNum 12 }}@{{ .Values.host }}" }),
  });
  const edit = (url) => space.patch({ stringData: { url } }, "someone", secretWith({}));
  await declare({ host: "one" }).up();
  await edit("db://rotated@one");
  expect(await stack.drift()).toEqual([]);
  await edit("db://rotatedAgain@elsewhere");
  expect(await stack.drift()).toMatchObject([{ changes: [{ path: "data.url" }] }]);
  await stack.converge();
  expect(await secret()).toEqual({ url: "db://rotatedAgain@one" });
  await space.delete(secretWith({}));
  await declare({ host: "two" }).converge();
  expect(await secret()).toEqual({ url: "db://rotatedAgain@two" });
});

describe("a new field that is made from a kept password", () => {
  const sha256 = (text) => createHash("sha256").update(text).digest("hex");

  test.each([
    ["lower $password", (password) => password.toLowerCase()],
    ['print "db://u:" (upper $password) "@host"', (password) => `db://u:${password.toUpperCase()}@host`],
    ["sha256sum $password | trunc 32", (password) => sha256(password).slice(0, 32)],
  ])("is in step with it, also once that is regenerated: %s", async (more, convert) => {
    const { declare, secret } = await release({ "secret.yaml": growing(more) });
    await declare().up();
    const { password } = await secret();
    await declare({ more: true }).up();
    expect(await secret()).toMatchObject({ password, more: convert(password) });
    await declare({ more: true }, { regenerate: { "Secret/db/password": 1 } }).up();
    const renewed = await secret();
    expect([renewed.password === password, renewed.more]).toEqual([false, convert(renewed.password)]);
  });

  test("is in step as a hash in a variable too", async () => {
    const variable = onlyIf(".Values.more", web({ env: [{ name: "SUM", value: "{{ sha256sum $password }}" }] }));
    const { space, declare, secret } = await release({ "all.yaml": `${growing("1")}\n---\n${variable}` });
    await declare().up();
    await declare({ more: true }).up();
    expect((await space.container()).env[0].value).toBe(sha256((await secret()).password));
  });

  test.each(["b32enc $password", 'htpasswd "ann" $password', 'replace "0" "-" $password | substr 1 20'])(
    "stops the update where that cannot be worked out, until both are regenerated: %s",
    async (more) => {
      const { declare, secret } = await release({ "secret.yaml": growing(more) });
      await declare().up();
      const before = await secret();
      await expect(declare({ more: true }).up()).rejects.toThrow(
        'add to helm.regenerate: { "Secret/db/more": 1, "Secret/db/password": 1 }',
      );
      expect(await secret()).toEqual(before);
      await declare({ more: true }, { regenerate: { "Secret/db/more": 1, "Secret/db/password": 1 } }).converge();
      expect((await secret()).password).not.toBe(before.password);
    },
  );
});

test.each([
  ["is plain", "lower $other", {}],
  ["is made on the spot", "randAlphaNum 8 | sha256sum", {}],
  ["is a time", 'now | date "Mon, 02 Jan 2006"', {}],
  ["the user has named", "b32enc $other", { "Secret/db/more": 1 }],
])("a new value of its own that %s is added beside the kept password", async (_what, more, regenerate) => {
  const { declare, secret } = await release({ "secret.yaml": growing(more) });
  await declare().up();
  const { password } = await secret();
  await declare({ more: true }, { regenerate }).up();
  expect(await secret()).toMatchObject({ password, more: expect.any(String) });
});
