import fc from "fast-check";
import { emptyPlan } from "../../../core/model";
import { maskPlan, SecretSet, takeLogs } from "../../../core/secrets";
import { quoteLog } from "../../../core/secrets/logs";
import { TextIndex } from "../../../core/secrets/text-index";
import { leaksIn } from "../../support/leaks";
import { configMap, envOf, secret, web } from "../../support/manifests";

const refOf = ({ apiVersion, kind, metadata }) => ({ apiVersion, kind, namespace: "shop", name: metadata.name });
const encode = (text, encoding = "base64") => Buffer.from(text).toString(encoding);
const holds = (...arbitraries) => fc.assert(fc.property(...arbitraries), { seed: 1, numRuns: 200 });

/** The set of a stack with a Secret of these values, and these plain objects. */
function setOf(values, ...plain) {
  const secrets = new SecretSet();
  for (const document of [secret("vault", { ...values }), ...plain])
    secrets.learnDeclared({ ref: refOf(document), document });
  return secrets;
}

describe("text from the cluster", () => {
  const password = fc.stringMatching(/^[A-Za-z0-9!*_.-]{10,30}$/).filter((text) => new Set(text).size > 6);
  const around = fc.constantFrom(
    (part) => part,
    (part) => `postgres://shop:${part}@db:5432/shop`,
    (part) => `Server=db;User Id=shop;Password=${part};`,
    (part) => `glued${part}together`,
    (part) => `# the database\nhost: db\npassword: "${part}"\n`,
    (part) => JSON.stringify({ auths: { registry: { auth: encode(`shop:${part}`) } } }),
  );
  const logged = fc.constantFrom(
    (text) => text,
    (text) => encode(text),
    (text) => encode(encode(text)),
    (text) => encode(text, "base64url"),
    (text) => encode(text, "hex"),
    (text) => encode(text).replace(/.{76}/g, "$&\n"),
  );

  test("has no part of a longer secret, whatever precedes it and however it is encoded", () => {
    holds(password, around, logged, fc.nat(70), (part, wrap, log, prefix) => {
      const printed = log(`${"x".repeat(prefix)}:${part}`);
      const masked = setOf([wrap(part)]).maskQuoted(`login with ${printed} failed`);
      expect(masked).toMatch(/^login with .*\[secret\].* failed$/s);
      expect(masked).not.toContain(printed.slice(-12));
      expect(leaksIn(masked, { part })).toEqual([]);
    });
  });

  test.each([
    ["a short password in a URL", "redis://:s3cr@cache", "AUTH s3cr refused", "AUTH [secret] refused"],
    ["a URL's encoding", "p@ss w/rd", "GET /?p=p%40ss%20w%2Frd", "GET /?p=[secret]"],
    ["a secret that is cut short", "tokenwithmanyletters", "got tokenwithma...", "got [secret]..."],
    ["a short value in a file", "user: shop\npassword: monkey\n", "monkey is wrong", "[secret] is wrong"],
    ["a token that is in no Secret", "unrelated", "Bearer eyJhbGc.eyJzdWI.c2ln", "Bearer [secret]"],
    ["what is masked already", "secret", "the [secret] secret", "the [secret] [secret]"],
  ])("masks %s", (_what, value, text, masked) => {
    expect(setOf([value]).maskQuoted(text)).toBe(masked);
  });

  test("keeps names, the stack's plain words, and the keys and comments of a secret file", () => {
    const file = "# Deployment does not have minimum availability\nconnection: registry.example.com/shop\nretries: 3";
    const secrets = setOf(
      [file, "true", "3", "storefront"],
      web({ name: "storefront", image: "registry.example.com/shop:2" }),
    );
    const text =
      "Deployment does not have minimum availability: storefront-1 has no connection to registry.example.com/shop, 3 tries, true";
    expect(secrets.maskQuoted(text)).toBe(text);
  });

  test("about an object has none of its own secrets, however short", () => {
    const secrets = setOf(["no"]);
    expect(secrets.maskQuoted('"no" is not valid', "Secret/shop/vault")).toBe('"[secret]" is not valid');
  });
});

describe("a plan", () => {
  const values = [
    "true",
    "80",
    "admin",
    "postgres",
    "us-east-1",
    "db.shop.svc",
    "correct-horse",
    "monkeybar",
    "Zk4qT8vLw2Xp",
  ];
  const plain = web({ image: "postgres:16", env: envOf("REGION=us-east-1") });
  const shown = (change) =>
    maskPlan(setOf(values, plain), { ...emptyPlan(refOf(plain), "update"), changes: [{ path: "a", ...change }] })
      .changes[0];

  test.each(["true", "80", "admin", "postgres:15", "us-east-1", "administrator"])(
    "shows the ordinary value %s",
    (value) => {
      expect(shown({ before: value, after: value })).toMatchObject({ before: value, after: value });
    },
  );

  test.each(["monkeybar", "--password=correct-horse", "aZk4qT8vLw2Xpz", `Basic ${encode("u:correct-horse")}`])(
    "masks the live value %s",
    (before) => expect(shown({ before: [before, "plain"] }).before).toEqual(["[secret]", "plain"]),
  );

  test("masks a password that the program repeats in plain, also as a key", () => {
    const copy = configMap("copy", { url: "x://u:Zk4qT8vLw2Xp@db", Zk4qT8vLw2Xp: "1" });
    const plan = maskPlan(setOf(values, copy), { ...emptyPlan(refOf(copy), "create"), manifest: copy });
    expect(plan.manifest.data).toEqual({ url: "[secret]", "[secret]": "1" });
  });

  test("shows an image or a default that is also inside a manifest that is secret as a whole", () => {
    const [hidden, open] = ["hidden", "open"].map((name) => web({ name, image: "shop:9f8e7d6c5b4a" }));
    hidden.spec.template.spec.containers[0].imagePullPolicy = "IfNotPresent";
    const secrets = setOf([], open);
    secrets.learnDeclared({ ref: refOf(hidden), document: hidden, paths: [[]] });
    expect(secrets.mask("shop:9f8e7d6c5b4a IfNotPresent")).toBe("shop:9f8e7d6c5b4a IfNotPresent");
  });
});

test("our own words are not masked for being someone's password", () => {
  const text = "Set the password, or use the default namespace.";
  expect(setOf(["password", "default"]).mask(text)).toBe(text);
});

test("the index finds what a search for each text finds", () => {
  const text = (minLength, maxLength) => fc.string({ unit: fc.constantFrom("a", "b", "é"), minLength, maxLength });
  holds(fc.uniqueArray(text(4, 7)), text(0, 60), (wanted, within) => {
    const index = new TextIndex();
    for (const one of wanted) index.set(one, one);
    const expected = wanted.flatMap((one) =>
      [...within].flatMap((_, at) => (within.startsWith(one, at) ? `${at} ${one}` : [])),
    );
    expect(
      index
        .findIn(within)
        .map(({ start, note }) => `${start} ${note}`)
        .sort(),
    ).toEqual(expected.sort());
  });
});

test("logs are taken out of an error with their headings, whatever their lines hold", () => {
  const [first, second] = [quoteLog("Log of a:", ["one", "", "a\u2028b\rc"]), quoteLog("Log of b:", ["  | two"])];
  expect(takeLogs(["Job a failed.", ...first, "Job b failed.", ...second].join("\n"))).toEqual({
    rest: "Job a failed.\nJob b failed.",
    logs: [...first, ...second].join("\n"),
  });
});
