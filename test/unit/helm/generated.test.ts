import { createHash } from "node:crypto";
import fc from "fast-check";
import { RANDOM_MARK as MARK, SALTED_MARK } from "../../../core/model/release";
import { keepGenerated } from "../../../core/helm/generated/keep";
import { configMap, web } from "../../support/manifests";

const base64 = (text) => Buffer.from(text).toString("base64");
const secret = (fields, name = "db") => ({ apiVersion: "v1", kind: "Secret", metadata: { name }, ...fields });

/** What becomes of a freshly rendered text, given its predictable form and what was applied before. */
function settle(fresh, other, old, more = {}) {
  const pointer = ["data", "text"];
  const candidate = {
    manifest: configMap("c", { text: fresh }),
    previous: configMap("c", { text: old }),
    variants: { generated: [{ pointer, other }] },
    ...more,
  };
  const made = keepGenerated([candidate]).get(candidate);
  return { text: candidate.manifest.data.text, isNew: made.length > 0 };
}

test.each([
  ["a whole value", "NEWNEW", MARK, "p@ss word\n2", "p@ss word\n2"],
  ["a URL with a new host", "db://u:NEWNEW@two", `db://u:${MARK}@two`, "db://u:OLDOLD@one", "db://u:OLDOLD@two"],
  ["a file with a new line", "a=1\npw=NEWNEW\nb=2\n", `a=1\npw=${MARK}\nb=2\n`, "pw=OLDOLD\n", "a=1\npw=OLDOLD\nb=2\n"],
  ["a file that lost a line", "pw=NEWNEW\n", `pw=${MARK}\n`, "pw=OLDOLD\nb=2\n", "pw=OLDOLD\n"],
  ["a line that lost an option", "pw=NEWNEW", `pw=${MARK}`, "pw=OLDOLD;ssl=off", "pw=OLDOLD"],
  ["two parts", "a:AAAAAA x=2 b:BBBBBB", `a:${MARK} x=2 b:${MARK}`, "a:aaaaaa x=1 b:bbbbbb", "a:aaaaaa x=2 b:bbbbbb"],
  ["a time", "2031-02-03T10:00:00Z", "2001-02-03T04:05:06Z", "2030-12-01T09:30:00+01:00", "2030-12-01T09:30:00+01:00"],
  ["a time beside a value", "v2 at 2031-05-06", "v2 at 2001-02-03", "v1 at 2030-12-01", "v2 at 2030-12-01"],
])("the generated part stays and the rest lands: %s", (_what, fresh, other, old, text) => {
  expect(settle(fresh, other, old)).toEqual({ text, isNew: false });
});

test("a text that has not changed stays as it is, whatever its random part holds", () => {
  const piece = fc.stringMatching(/^[a-z=: \n-]{0,12}$/);
  const random = fc.stringMatching(/^[!-~]{12}$/);
  fc.assert(
    fc.property(piece, piece, random, random, (before, after, fresh, old) => {
      const around = (part) => before + part + after;
      expect(settle(around(fresh), around(MARK), around(old)).text).toBe(around(old));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("a part that the old text lacks is new", () => {
  expect(settle("a=AAAAAA\nb=BBBBBB", `a=${MARK}\nb=${MARK}`, "a=aaaaaa")).toEqual({
    text: "a=aaaaaa\nb=BBBBBB",
    isNew: true,
  });
});

test("a salted hash stays until what it hashes changes", () => {
  const previousVariants = { generated: [{ pointer: ["data", "text"], other: `ann:${SALTED_MARK}01` }] };
  const hashOf = (input) => settle("ann:$2a$new", `ann:${SALTED_MARK}${input}`, "ann:$2a$old", { previousVariants });
  expect([hashOf("01").text, hashOf("02").text]).toEqual(["ann:$2a$old", "ann:$2a$new"]);
});

describe("a password in a Secret and in a variable", () => {
  const release = (regenerates = undefined) => [
    {
      manifest: secret({ stringData: { password: "NEWNEW" } }),
      previous: secret({ data: { password: base64("OLDOLD") } }),
      variants: { generated: [{ pointer: ["stringData", "password"], other: MARK }] },
      regenerates,
    },
    {
      manifest: configMap("new", { url: "u:NEWNEW" }),
      variants: { generated: [{ pointer: ["data", "url"], other: `u:${MARK}` }] },
    },
  ];
  const values = (candidates) => {
    keepGenerated(candidates);
    return [candidates[0].manifest.stringData.password, candidates[1].manifest.data.url];
  };

  test("is the old one in an object that is new too", () => expect(values(release())).toEqual(["OLDOLD", "u:OLDOLD"]));

  test("is new in both when the user asks for that in one", () => {
    const candidates = release(() => true);
    candidates[1].previous = configMap("new", { url: "u:OLDOLD" });
    expect(values(candidates)).toEqual(["NEWNEW", "u:NEWNEW"]);
  });
});

test("a variable is found by its name when another is put before it", () => {
  const candidate = {
    manifest: web({
      env: [
        { name: "A", value: "a" },
        { name: "TOKEN", value: "NEWNEW" },
      ],
    }),
    previous: web({ env: [{ name: "TOKEN", value: "OLDOLD" }] }),
    variants: {
      generated: [{ pointer: ["spec", "template", "spec", "containers", 0, "env", 1, "value"], other: MARK }],
    },
  };
  keepGenerated([candidate]);
  expect(candidate.manifest.spec.template.spec.containers[0].env[1].value).toBe("OLDOLD");
});

describe("a checksum of a generated Secret", () => {
  const pointer = ["spec", "template", "metadata", "annotations", "sum"];
  function checksum({ user, predicted = undefined }) {
    const variants = (other) => ({ generated: [{ pointer, other }], offline: [{ pointer, other }] });
    const workload = {
      manifest: web({ annotations: { sum: "22222222" } }),
      previous: web({ annotations: { sum: "11111111" } }),
      variants: variants(predicted ?? "aaaaaaaa"),
      previousVariants: predicted && variants("aaaaaaaa"),
    };
    const config = {
      manifest: secret({ stringData: { password: "NEWNEW", user } }),
      previous: secret({ stringData: { password: "OLDOLD", user: "ann" } }),
      variants: { generated: [{ pointer: ["stringData", "password"], other: MARK }] },
    };
    keepGenerated([workload, config]);
    return workload.manifest.spec.template.metadata.annotations.sum === "11111111" ? "kept" : "new";
  }

  test("follows the checksum of the predictable copy", () => {
    expect(checksum({ user: "ann", predicted: "aaaaaaaa" })).toBe("kept");
    expect(checksum({ user: "ann", predicted: "bbbbbbbb" })).toBe("new");
  });

  test("follows the Secret's data where there is no earlier checksum to compare with", () => {
    expect([checksum({ user: "ann" }), checksum({ user: "bob" })]).toEqual(["kept", "new"]);
  });
});

describe("what is made from a generated password", () => {
  const sha = (text) => createHash("sha256").update(text).digest("hex");
  const auth = (user, password) => JSON.stringify({ user, password, auth: base64(`${user}:${password}`) });
  const salted = SALTED_MARK + Buffer.from(MARK).toString("hex");
  const fields = (user, pw, ht) => ({ pw, auth: auth(user, pw), basic: base64(`u:${pw}`), sha: sha(pw), ht });
  const [FRESH, OLD] = ["freshPassword123", "olderPassword456"];

  function settleAll(previous, regenerate?) {
    const generated = Object.entries(fields("bob", MARK, salted)).map(([key, other]) => ({
      pointer: ["data", key],
      other,
    }));
    const candidate = {
      manifest: configMap("c", fields("bob", FRESH, "$2a$new")),
      previous: configMap("c", previous),
      variants: { generated },
      regenerates: (pointer) => pointer[1] === regenerate,
    };
    const [warnings, problems] = [[], []];
    keepGenerated([candidate], {
      warn: (_candidate, warning) => warnings.push(warning),
      refuse: (problem) => problems.push(problem),
    });
    return [candidate.manifest.data, warnings, problems];
  }

  test("takes a new user beside the kept password", () => {
    expect(settleAll(fields("ann", OLD, "$2a$old"))).toEqual([fields("bob", OLD, "$2a$old"), [], []]);
  });

  test("has the kept password in a new field, or the update stops", () => {
    expect(settleAll({ pw: OLD })).toEqual([
      fields("bob", OLD, "$2a$new"),
      [],
      [expect.stringMatching(/data.ht is new.* helm.regenerate/)],
    ]);
  });

  test("is new along with the password, or the plan warns", () => {
    expect(settleAll(fields("bob", OLD, "$2a$old"), "pw")).toEqual([
      fields("bob", FRESH, "$2a$old"),
      [expect.stringMatching(/data.ht .* is kept/)],
      [],
    ]);
  });
});

test("a random part that touches a changed value is reported as new", () => {
  expect(settle("twoNEWNEW", `two${MARK}`, "oneOLDOLD")).toEqual({ text: "twoNEWNEW", isNew: true });
});

test("a copy in another case, encoded, hashed or cut short is in step with the kept password, or the update stops", () => {
  const steps = [
    (text) => text.toLowerCase(),
    (text) => text.toUpperCase(),
    (text) => text.slice(0, 12),
    (text) => text.slice(2),
    (text) => text.replaceAll("a", "4"),
    (text) => createHash("sha1").update(text).digest("hex"),
    base64,
  ];
  const password = (start) => fc.stringMatching(/^[A-Za-z]{16}$/).map((rest) => start + rest);
  const chain = fc.array(fc.constantFrom(...steps), { minLength: 1, maxLength: 2 });
  fc.assert(
    fc.property(password("aFr3"), password("aOl7"), chain, (fresh, old, functions) => {
      const convert = (text) => functions.reduce((value, step) => step(value), text);
      const candidate = {
        manifest: configMap("c", { pw: fresh, copy: convert(fresh) }),
        previous: configMap("c", { pw: old }),
        variants: {
          generated: [
            { pointer: ["data", "pw"], other: MARK },
            { pointer: ["data", "copy"], other: convert(MARK) },
          ],
        },
      };
      const problems = [];
      keepGenerated([candidate], { refuse: (problem) => problems.push(problem) });
      expect(candidate.manifest.data.pw).toBe(old);
      if (problems.length === 0) expect(candidate.manifest.data.copy).toBe(convert(old));
    }),
    { seed: 1, numRuns: 1000 },
  );
});
