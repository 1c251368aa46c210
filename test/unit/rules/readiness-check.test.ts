import fc from "fast-check";
import { annotatedTimeout } from "../../../core/kinds/await-annotations";
import { UserError } from "../../../core/model/errors";
import { parseSettings } from "../../../core/rules/parse-settings";
import { readinessCheck } from "../../../core/rules/readiness-check";

const widget = (status, annotations = {}) => ({
  apiVersion: "example.com/v1",
  kind: "Widget",
  metadata: { name: "w", generation: 2, annotations },
  spec: { replicas: 3 },
  ...(status && { status }),
});
const verdict = (object, rules = {}) =>
  readinessCheck({ ...rules, waitFor: object.metadata.annotations["pulumi.com/waitFor"] })(object);

describe("readyWhen and failedWhen", () => {
  const rules = { readyWhen: 'status.phase == "Up"', failedWhen: 'status.phase == "Down"' };

  test.each([
    [undefined, "waiting"],
    [{ phase: "Running" }, "waiting"],
    [{ phase: "Up", conditions: [{ type: "Ready", status: "False" }] }, "ready"],
    [{ phase: "Down" }, "failed"],
    [{ phase: "Up", observedGeneration: 1 }, "waiting"],
    [{ phase: "Down", observedGeneration: 1 }, "waiting"],
  ])("%j is %s", (status, state) => expect(verdict(widget(status), rules).state).toBe(state));

  test.each([
    "status.count >= spec.replicas - 1",
    "status.conditions.filter(e, e.type == 'Synced').all(e, e.status == 'True')",
    "status.conditions.exists(c, c.type.lowerAscii().matches('^sync') && c.status in ['True'])",
    "!has(status.error) && self.kind == 'Widget' && type(status.count) == int",
    "status.count > 1 ? status.conditions[0]['type'] == 'Synced' : false",
  ])("%s holds", (readyWhen) => {
    const object = widget({ count: 2, conditions: [{ type: "Synced", status: "True" }] });
    expect(verdict(object, { readyWhen })).toEqual({ state: "ready" });
  });

  test("failedWhen alone adds to the usual checks", () => {
    expect(verdict(widget({ phase: "Pending" }), { failedWhen: rules.failedWhen }).state).toBe("waiting");
  });

  test("an expression that turns out not to be a condition fails at once", () => {
    expect(verdict(widget({ phase: "Up" }), { readyWhen: "status.phase" })).toEqual({
      state: "failed",
      reason: expect.stringContaining("gave a string. It must give true or false"),
    });
  });

  test.each([
    ["status.phase ==", "at 1:"],
    ["status.phase = 'Up'", "at 1:"],
    ["staus.phase == 'Up'", "staus is not a variable"],
    ["status.phase == Running", "Running is not a variable"],
    ["status.items.all(a, b.ready)", "b is not a variable"],
    ["status.phase.beginsWith('U')", "beginsWith is not a function"],
    ["'Running'", "not a condition"],
    ["status.count + 1", "not a condition"],
  ])("the settings refuse %s", (failedWhen, cause) => {
    expect(() => parseSettings({ rules: [{ failedWhen }] }, "")).toThrow(
      new RegExp(`^rules\\[0\\]\\.failedWhen: .*${cause}`),
    );
  });
});

describe("pulumi.com/waitFor", () => {
  const status = { phase: "Up", count: 2, conditions: [{ type: "Synced", status: "False" }] };
  const annotated = (value, more = {}) => widget({ ...status, ...more }, { "pulumi.com/waitFor": value });

  test.each([
    ["condition=Synced", "waiting"],
    ["condition=synced=false", "ready"],
    ["condition=Other", "waiting"],
    ["jsonpath={.status.phase}", "ready"],
    ["jsonpath={ $.status.count }=2", "ready"],
    ["jsonpath={.status.phase}=Down", "waiting"],
    ["jsonpath={.status.url}", "waiting"],
    ['jsonpath={.status.conditions[?(@.type=="Failed"||@.type=="Synced")].status}=False', "ready"],
    ["jsonpath={.status}=Up", "failed"],
    ['["jsonpath={.status.phase}=Up", "condition=Synced"]', "waiting"],
    ['["jsonpath={.status.phase}=Up", "condition=Synced=False"]', "ready"],
  ])("%s gives %s", (value, state) => expect(verdict(annotated(value)).state).toBe(state));

  test.each(["condition=Synced=False", "jsonpath={.status.phase}"])("%s does not trust an old status", (value) => {
    expect(verdict(annotated(value, { observedGeneration: 1 })).state).toBe("waiting");
  });

  test("a rule outranks it", () => {
    expect(verdict(annotated("condition=Other"), { readyWhen: "true" }).state).toBe("ready");
  });

  test.each(["Ready", "[]", "condition=", "jsonpath='{.a}'=b", "jsonpath={.a}=", "jsonpath={.a[].b}", "jsonpath=.a"])(
    "%s is refused",
    (value) => expect(() => verdict(annotated(value))).toThrow(/^pulumi.com\/waitFor: .* Write condition=Ready/),
  );
});

test("any text is either understood or refused with a message", () => {
  const pieces = fc.constantFrom("jsonpath=", "condition=", "status", ..."{}[]().=?@*'\"a1 ");
  const text = fc.array(pieces, { minLength: 1 }).map((parts) => parts.join(""));
  const property = fc.property(text, fc.boolean(), (source, asRule) => {
    try {
      verdict(widget({ a: 1 }, { "pulumi.com/waitFor": source }), asRule ? { readyWhen: source } : {});
    } catch (error) {
      expect(error).toBeInstanceOf(UserError);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("pulumi.com/timeoutSeconds counts only if it is a whole number", () => {
  const timeouts = ["30", "5m", ""].map((value) =>
    annotatedTimeout(widget({}, { "pulumi.com/timeoutSeconds": value })),
  );
  expect(timeouts).toEqual([30, undefined, undefined]);
});

test("a failedWhen that compares values of different types fails an object that would otherwise pass", () => {
  const rules = { readyWhen: "status.ok", failedWhen: "status.errors > 0" };
  expect(verdict(widget({ ok: true, errors: "5" }), rules).state).toBe("failed");
  expect(verdict(widget({ ok: true }), rules).state).toBe("ready");
});
