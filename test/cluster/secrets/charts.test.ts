import * as pulumi from "@pulumi/pulumi";
import { evaluate } from "../../../core/helm/render/evaluate";
import { base64 } from "../../support/certificates";
import { chartWith, configMapWith, secretWith } from "../../support/charts";
import { folderWith } from "../../support/files";
import { deployed } from "../../support/stack";

const lookup = (name) => `lookup "v1" "Secret" .Release.Namespace "${name}"`;

/** Installs a chart whose ConfigMap has a plain `color` and `made`, and returns the plan for a new color. */
async function recolored({ prelude = "", made, values = {}, theirs = undefined, more = {}, files = {} }) {
  const { space, stack } = await deployed([]);
  if (theirs) await space.create(secretWith(theirs, "theirs"));
  const config = `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: a }\ndata:\n  color: {{ .Values.color }}\n  made: {{ ${made} | toJson }}`;
  const chart = chartWith({ "a.yaml": `${prelude}\n${config}`, ...more }, files);
  const declare = (color) =>
    Object.assign(stack, { program: { app: { helm: { chart, values: { ...values, color } } } } });
  await declare("red").up();
  const [plan] = await declare("blue").converge();
  const { data } = await space.get(configMapWith({}));
  return { space, stack, declare, plan, made: data.made };
}

function expectOnlySecretMasked({ stack, plan, made }) {
  expect(plan.changes).toEqual([expect.objectContaining({ path: "data.color", before: "red", after: "blue" })]);
  expect(plan.notes).toBeUndefined();
  expect(stack.reported.find(({ name }) => name === "a").manifest.data).toEqual({ color: "red", made: "[secret]" });
  expect(stack.plainState()).not.toContain(JSON.stringify(made));
}

describe("a plain value is readable in a chart that signs with a CA", () => {
  const sign = '(genSignedCertWithKey "web" nil nil 1 $ca (genPrivateKey "ecdsa")).Cert';
  const newAuthority = 'genCAWithKey "ca" 1 (genPrivateKey "ecdsa")';
  const lookedUp = (name) => `buildCustomCert (${lookup(name)}).data.crt (${lookup(name)}).data.key`;

  test("that it generated, and now looks up", async () => {
    const prelude = `{{ $ca := "" }}{{ if ${lookup("ca")} }}{{ $ca = ${lookedUp("ca")} }}{{ else }}{{ $ca = ${newAuthority} }}{{ end }}
{ apiVersion: v1, kind: Secret, metadata: { name: ca }, data: { crt: {{ b64enc $ca.Cert }}, key: {{ b64enc $ca.Key }} } }\n---`;
    expectOnlySecretMasked(await recolored({ prelude, made: sign }));
  });

  test("that is someone else's", async () => {
    const { Cert: crt, Key: key } = await evaluate(newAuthority, folderWith());
    const prelude = `{{ $ca := ${lookedUp("theirs")} }}`;
    expectOnlySecretMasked(await recolored({ prelude, made: "$ca.Key", theirs: { crt, key } }));
  });

  test("from its secret values", async () => {
    const { Cert, Key } = await evaluate(newAuthority, folderWith());
    const values = { crt: pulumi.secret(base64(Cert)), key: pulumi.secret(Key) };
    const prelude = "{{ $ca := buildCustomCert .Values.crt (b64enc .Values.key) }}";
    expectOnlySecretMasked(await recolored({ prelude, made: sign, values }));
  });
});

describe("a chart that refuses the dummies", () => {
  const schema = { "values.schema.json": { properties: { token: { pattern: "^tk-" } } } };

  test("is compared with a render that looks nothing up", async () => {
    const made = `(dig "data" "login" "e30=" (${lookup("theirs")}) | b64dec | mustFromJson).password | default "" | upper`;
    expectOnlySecretMasked(await recolored({ made, theirs: { login: '{"password":"hunter2-one"}' } }));
  });

  test.each([
    ["an encoded secret", '.Values.token | default "" | b32enc'],
    ["a secret that is also the chart's fallback", '.Values.token | default "tk-hunter2"'],
  ])("is compared with a render without its secret values, which masks %s", async (_what, made) => {
    expectOnlySecretMasked(await recolored({ made, values: { token: pulumi.secret("tk-hunter2") }, files: schema }));
  });

  test("shows no key that is made from a secret", async () => {
    const more = {
      "b.yaml":
        "{ apiVersion: v1, kind: ConfigMap, metadata: { name: b }, data: { {{ with .Values.token }}{{ upper . }}: x{{ end }} } }",
    };
    const values = { token: pulumi.secret("tk-hunter2") };
    const { stack } = await recolored({ made: '"x"', values, files: schema, more });
    expect(JSON.stringify(stack.reported)).not.toMatch(/hunter2/i);
  });

  test("and needs its secrets is masked whole, and the plan says why", async () => {
    const values = { token: pulumi.secret("tk-hunter2") };
    const { plan, declare } = await recolored({ made: 'required "no token" .Values.token', values, files: schema });
    expect(plan.changes).toMatchObject([{ before: "[secret]", after: "[secret]" }]);
    expect(plan.notes).toEqual([expect.stringContaining("renders it only with the real secrets")]);

    values.token = "tk-public";
    expect((await declare("green").up())[0].notes).toEqual([expect.stringContaining("when it was last applied")]);
    expect((await declare("pink").up())[0].changes).toMatchObject([{ before: "green", after: "pink" }]);
  });
});

test("what a chart was given or looked up is secret elsewhere too, though its objects hold it only encoded", async () => {
  const [given, found] = ["Zk3vQ9xLm2Rt7Wp1", "Hb8nC4yJd6Fs0Ga5"];
  const { space, stack } = await recolored({
    made: `print .Values.token (${lookup("theirs")}).data.token | b32enc`,
    values: { token: pulumi.secret(given) },
    theirs: { token: found },
  });
  await space.patch({ metadata: { annotations: { given, found } } }, "someone", configMapWith({}));
  for (const [{ kept }] of [await stack.preview(), await stack.drift()])
    expect(kept.map(({ value }) => value)).toEqual(["[secret]", "[secret]"]);
});
