import fc from "fast-check";
import { causesIn } from "../../../core/kinds/stamps";
import { hasStampFor, keysInMark, markFor, stampFor } from "../../../core/plan/restarts/marks";
import { web } from "../../support/manifests";

const key = fc.oneof(fc.stringMatching(/^[-._a-zA-Z0-9]{1,8}$/), fc.constantFrom("in", "[secret]"));
const change = fc.record({
  config: fc.record({
    kind: fc.constantFrom("ConfigMap", "Secret"),
    name: fc.stringMatching(/^[a-z][-.a-z0-9]{0,5}$/),
  }),
  keys: fc.uniqueArray(key, { minLength: 1, maxLength: 10 }),
});
const markOf = ({ config, keys }, generation) => markFor(config, keys, web({ metadata: { generation } }));

test("a stamp gives back its marks and their keys, and is no stamp for a later change of the same keys", () => {
  fc.assert(
    fc.property(fc.array(change, { minLength: 1, maxLength: 4 }), fc.nat(200), (changes, generation) => {
      const stamp = stampFor(changes.map((one) => markOf(one, generation)));
      const stamped = web({ annotations: { "kubesteady/restarted-for": stamp } });
      for (const one of changes) {
        expect(keysInMark(markOf(one, generation))).toEqual(one.keys);
        expect(causesIn(stamp)).toContain(`${one.keys.join(", ")} in ${one.config.kind} ${one.config.name}`);
        expect([generation, generation + 1].map((at) => hasStampFor(stamped, markOf(one, at)))).toEqual([true, false]);
      }
    }),
    { seed: 1 },
  );
});

test("a mark stays short however many keys change", () => {
  const keys = Array.from({ length: 5000 }, (_, index) => `KEY_${index}`);
  expect(markOf({ config: { kind: "ConfigMap", name: "c" }, keys }, 1)).toMatch(
    /^KEY_0, .*KEY_9, more keys in ConfigMap c #1$/,
  );
});
