import { RuleSet } from "../../../core/rules/rules";
import { combine } from "../../../core/rules/combine-settings";

describe("built-in rules", () => {
  const rules = new RuleSet(combine()).for({ apiVersion: "apps/v1", kind: "Deployment", namespace: "a", name: "web" });
  const template = (key) => ["spec", "template", "metadata", "annotations", key];
  const object = (key) => ["metadata", "annotations", key];

  test.each([
    [template("kubectl.kubernetes.io/restartedAt"), true, true],
    [template("vso.secrets.hashicorp.com/restartedAt"), true, true],
    [template("reloader.stakater.com/last-reloaded-from"), true, true],
    [object("secrets.doppler.com/secretsupdate.db"), true, true],
    [object("cloud.google.com/neg"), true, false],
    [object("ingress.kubernetes.io/backends"), true, false],
    [object("rollout.argoproj.io/revision"), true, false],
    [object("kubernetes.io/change-cause"), true, false],
    [["metadata", "labels", "velero.io/backup-name"], true, false],
    [object("reloader.stakater.com/auto"), false, false],
    [object("kubectl.kubernetes.io/restartedAt"), false, false],
    [["data", "x/restartedAt"], false, false],
  ])("%j: undeclared %s, declared %s", (path, undeclared, declared) => {
    expect([false, true].map((isDeclared) => rules.find(path, isDeclared, []) !== undefined)).toEqual([
      undeclared,
      declared,
    ]);
  });

  test("match takes globs across slashes, and a namespace glob spares cluster-scoped objects", () => {
    const applies = (match, ref) =>
      new RuleSet(combine({ rules: [{ match, retain: true }] }))
        .for({ apiVersion: "apps/v1", kind: "K", name: "n", ...ref })
        .option("retain") === true;
    expect([
      applies({ apiVersion: "*" }),
      applies({ kind: "{J,K}" }),
      applies({ namespace: "prod-*" }, { namespace: "prod-a" }),
      applies({ namespace: "prod-*" }),
    ]).toEqual([true, true, true, false]);
  });
});
