import fc from "fast-check";
import { known, unknown } from "../../../core/model/known";
import { gate } from "../../../core/plan/removal/gate";
import { describeRefusal, whyItStays } from "../../../core/plan/removal/refusals";

const ref = { apiVersion: "v1", kind: "Namespace", name: "shop" };
const claim = { apiVersion: "v1", kind: "PersistentVolumeClaim", namespace: "shop", name: "data" };
const live = { ...ref, metadata: { name: "shop", uid: "1234" } };

/** Mostly the harmless value, or no run would get as far as a permit. */
const rarely = (odd, usual) => fc.oneof({ weight: 5, arbitrary: fc.constant(usual) }, { weight: 1, arbitrary: odd });
const fact = (value) => rarely(fc.constant(unknown("nobody knows")), known(value));
const flag = rarely(fc.constant(true), false);
const reasons = ["declared", "protected", "held", "unexported", "retained", "otherStack", "otherDeployer"];
const loss = fc.record({
  dependents: fc.constant([]),
  obstacles: rarely(fc.subarray(reasons.map((reason) => ({ ref: claim, reason, by: "prod" }))), []),
  unmanaged: rarely(fc.constant([claim]), []),
  data: rarely(fc.constant([claim]), []),
  unread: rarely(fc.constant([claim.kind]), []),
});
const word = { immutable: fact(true), successor: fact(true) };
const evidence = fc.record({
  ref: fc.constant(ref),
  purpose: fc.oneof(
    fc.record({
      cause: fc.constantFrom("prune", "rename", "remove", "destroy", "partialDestroy", "rollback", "temporary"),
    }),
    fc.record({ cause: fc.constantFrom("replace", "rerun"), ...word }),
    fc.record({ cause: fc.constant("recreate"), savedCopy: fc.constant(live), ...word }),
  ),
  live: fact(live),
  unwanted: fact(true),
  rules: fact(true),
  retention: rarely(fc.constantFrom("rule", "helm", "chartCrds", "maybeChartCrds"), undefined),
  held: flag,
  needed: rarely(fc.constant({ ref: claim, by: claim, past: false }), undefined),
  protect: flag,
  allowDestroy: fc.boolean(),
  holdsData: flag,
  loss: fc.oneof(
    { weight: 5, arbitrary: loss.map(known) },
    { weight: 1, arbitrary: fc.constant(unknown("nobody knows")) },
  ),
});
const check = (predicate) => fc.assert(fc.property(evidence, predicate), { seed: 1, numRuns: 4000 });

test("a permit needs every piece of evidence, and nothing that keeps the object", () => {
  let permits = 0;
  check((given) => {
    const { permit } = gate(given);
    if (!permit) return;
    permits++;
    const { cause, immutable = known(true), successor = known(true), savedCopy } = given.purpose;
    expect([given.live, given.unwanted, given.loss, immutable, successor].filter((one) => !one.known)).toEqual([]);
    expect(permit).toEqual({ ref, uid: "1234", savedCopy });
    expect([given.retention, given.needed, given.held && cause !== "destroy"]).toEqual([undefined, undefined, false]);
    if (cause === "remove" && !given.allowDestroy)
      expect([given.holdsData, given.loss.value.data]).toEqual([false, []]);
    expect(given.rules.known || cause === "temporary" || cause === "rerun").toBe(true);
    const { obstacles, unmanaged, unread } = given.loss.value;
    expect(obstacles.filter(({ reason }) => reason !== "otherDeployer")).toEqual([]);
    if (!given.allowDestroy) expect([...obstacles, ...unmanaged, ...unread]).toEqual([]);
    if (["prune", "rename", "rollback", "replace"].includes(cause)) {
      expect(given.protect).toBe(false);
      if (!given.allowDestroy)
        expect([given.holdsData, given.loss.value.data, given.rules.known]).toEqual([false, [], true]);
    }
  });
  expect(permits).toBeGreaterThan(300);
});

test("knowing less never turns a refusal into a permit", () => {
  check((given) => {
    if (gate(given).permit) return;
    for (const name of ["live", "unwanted", "rules", "loss"]) {
      expect(gate({ ...given, [name]: unknown("nobody knows") }).permit).toBeUndefined();
    }
  });
});

test("every refusal has words, which name the object", () => {
  check((given) => {
    const { refusal } = gate(given);
    if (!refusal) return;
    expect(describeRefusal(given, refusal)).toMatch(/^Namespace shop .*\.$/);
    expect(describeRefusal(given, refusal) + whyItStays(ref, refusal)).not.toContain("undefined");
  });
});
