import fc from "fast-check";
import { decodeHead, decodeProgram, decodeSummary, encodeProgram } from "../../../provider/stored/inputs";
import { decodeIdentities, decodePublicState, decodeState, encodeState } from "../../../provider/stored/outputs";
import { pack, unpack } from "../../../provider/stored/packed";
import { parseOutput, speltOut } from "../../support/stored";

const refOf = (kind, name) => ({ apiVersion: "v1", kind, namespace: "shop", name });
const manifestOf = (kind, name, text) => ({
  apiVersion: "v1",
  kind,
  metadata: { name, namespace: "shop" },
  data: { text },
});
const stateWith = (text) => ({
  marks: { stack: "s", stackName: "organization/shop/dev", owner: "o" },
  cluster: { server: "https://127.0.0.1" },
  access: { kubeconfig: "hunter2" },
  namespace: "shop",
  wait: true,
  timeout: 600,
  records: [
    {
      ref: refOf("Secret", "a"),
      uid: "1",
      applied: { declared: manifestOf("Secret", "a", `hunter2${text}`), sensitive: true },
    },
    { ref: refOf("ConfigMap", "b"), uid: "2", applied: { declared: manifestOf("ConfigMap", "b", text) } },
  ],
});
const LONG_TEXT = "é and 😀 on a line\n".repeat(10_000);

test("a list comes back as it was, whatever its length and its text", () => {
  const item = fc
    .tuple(fc.string({ unit: "binary", minLength: 1 }), fc.constantFrom(1, 2000, 200_000))
    .map(([text, times]) => ({ text: `${text.repeat(times)}\ud800` }));
  fc.assert(
    fc.property(fc.array(fc.option(item), { maxLength: 6 }), (items) => {
      expect(unpack(JSON.parse(JSON.stringify(pack(items))))).toEqual(items);
    }),
    { seed: 1, numRuns: 15 },
  );
});

test("a very long list is packed in several pieces, which keep its order", () => {
  const items = ["a", "b", "c"].map((letter) => ({ text: letter.repeat(3_000_000) }));
  expect(pack(items).brotli).toHaveLength(2);
  expect(unpack(pack(items))).toEqual(items);
});

describe.each([
  ["a small state", "text"],
  ["a large state", LONG_TEXT],
])("%s", (_title, text) => {
  const state = stateWith(text);

  test("comes back whole, and its plain part holds no secret", () => {
    const outputs = encodeState(state);
    expect(decodeState(outputs)).toEqual(state);
    expect(JSON.stringify(decodePublicState(outputs.__state))).not.toContain("hunter2");
    expect(decodeIdentities(outputs).records.map(({ uid }) => uid)).toEqual(["1", "2"]);
    expect(outputs.__state.length + outputs.__secrets.length).toBeLessThan(2000);
  });

  test("of format 1 is read, and is the same in format 3", () => {
    const [{ applied, ...secretRecord }, plainRecord] = state.records;
    const read = decodeState({
      __state: JSON.stringify({ ...state, version: 1, access: {}, records: [secretRecord, plainRecord] }),
      __secrets: JSON.stringify({ kubeconfig: "hunter2", applied: { 0: applied } }),
    });
    expect(read).toEqual(state);
    expect(JSON.parse(encodeState(read).__state).version).toBe(3);
    expect(decodeState(encodeState(read))).toEqual(state);
  });
});

test("a context that an earlier release stored in the plain part is read", () => {
  const { __state, __secrets } = encodeState(stateWith("text"));
  const earlier = JSON.stringify({ ...parseOutput(__state), access: { context: "prod" } });
  expect(decodeState({ __state: earlier, __secrets }).access).toEqual({ kubeconfig: "hunter2", context: "prod" });
});

test("a state of one small object is stored in half its length, and the tests' searches see into it", () => {
  const { __state } = encodeState(stateWith("a plain value"));
  expect(__state.length).toBeLessThan(JSON.stringify(parseOutput(__state)).length / 2);
  expect(speltOut(JSON.stringify(JSON.stringify({ __state })))).toContain("a plain value");
});

test("a state comes back as it was, whether or not its outputs are short enough to be compressed whole", () => {
  const text = fc.tuple(fc.string({ unit: "binary" }), fc.constantFrom(0, 100, 100_000));
  fc.assert(
    fc.property(text, ([start, length]) => {
      const live = manifestOf("ConfigMap", "b", `${start}\ud800${"x".repeat(length)}`);
      const state = { ...stateWith(start), live };
      expect(decodeState(encodeState(state))).toEqual(state);
    }),
    { seed: 1, numRuns: 30 },
  );
});

test("a state of a later format is refused", () => {
  expect(() => decodePublicState('{"version":4,"deflate":"?"}')).toThrow(/has format 4.*Upgrade kubesteady/);
});

describe("a program", () => {
  const secret = { manifest: manifestOf("Secret", "a", "hunter2"), sensitive: true };
  const plain = { manifest: manifestOf("ConfigMap", "b", LONG_TEXT) };
  const head = { urn: "urn", ownSettings: { wait: false } };

  test("comes back whole, and its plain part holds only names and settings", () => {
    const program = { ...head, stackSettings: { context: "prod" }, kubeconfig: "hunter2", objects: [plain, secret] };
    const inputs = encodeProgram(program);
    expect(decodeProgram(inputs)).toEqual(program);
    expect(decodeSummary(inputs.objects.__program)).toEqual({
      ...head,
      refs: [refOf("ConfigMap", "b"), refOf("Secret", "a")],
      chartCrds: [],
    });
  });

  test("names its objects for Pulumi's diff, and of very many, those with data first", () => {
    const many = Array.from({ length: 150 }, (_, i) => ({ manifest: manifestOf("ConfigMap", `c${i}`, "") }));
    const objects = [...many, { manifest: manifestOf("PersistentVolumeClaim", "data", "") }];
    expect(encodeProgram({ ...head, objects }).objects.names).toMatchObject({
      "PersistentVolumeClaim shop/data": "v1",
      "ConfigMap shop/c0": "v1",
      others: "51 more",
    });
  });

  test("that format 2 stored has its secret part in `objects`, and an empty one beside it", () => {
    const { objects, __secrets } = encodeProgram({ ...head, kubeconfig: "hunter2", objects: [plain] });
    expect(decodeHead({ objects: { ...objects, __secrets }, __secrets: "" }).kubeconfig).toBe("hunter2");
  });

  test("that format 1 stored gives its names and settings", () => {
    const __program = JSON.stringify({ ...head, objects: [plain] });
    expect(decodeSummary(__program)).toMatchObject({ ...head, refs: [refOf("ConfigMap", "b")] });
    expect(decodeHead({ __program, __secrets: JSON.stringify({ objects: [secret] }) })).toMatchObject(head);
  });
});
