import fc from "fast-check";
import { readinessOf } from "../../../core/kinds/readiness";

/** "Ready=False:Busy@2" is a condition with a reason and an observed generation. */
function conditions(text) {
  return text.split(" ").map((one) => {
    const [, type, status, reason, generation] = /^([\w.]+)=(\w+)(?::(\w+))?(?:@(\d+))?$/.exec(one);
    return { type, status, reason, observedGeneration: generation && Number(generation) };
  });
}

function stateOf(status, { type = "Widget.example.com", spec = {}, metadata = {} } = {}) {
  const [kind, ...group] = type.split(".");
  return readinessOf({
    apiVersion: `${group.join(".")}/v1`,
    kind,
    metadata: { name: "w", generation: 2, ...metadata },
    spec,
    status: typeof status === "string" ? { conditions: conditions(status) } : status,
  }).state;
}

describe("kstatus", () => {
  test.each([
    [undefined, "silent"],
    [{}, "silent"],
    [{ observedGeneration: -1 }, "waiting"],
    [{ observedGeneration: "1" }, "waiting"],
    [{ observedGeneration: 2 }, "unknown"],
    [{ observedGeneration: "7bcdbf7bd9", phase: "Running" }, "ready"],
    ["Ready=True Reconciling=True", "waiting"],
    ["Ready=False Stalled=True", "failed"],
    ["Stalled=True@1", "waiting"],
    [{ observedGeneration: 1, conditions: conditions("Stalled=True") }, "waiting"],
    [{ observedGeneration: 1, conditions: conditions("Stalled=True@2") }, "failed"],
  ])("%j is %s", (status, state) => expect(stateOf(status)).toBe(state));

  test("what is suspended is not awaited, and what is being deleted is not ready", () => {
    expect(stateOf({ observedGeneration: -1 }, { spec: { suspend: true } })).toBe("ready");
    expect(stateOf("Ready=True", { metadata: { deletionTimestamp: "2025-01-01T00:00:00Z" } })).toBe("waiting");
  });
});

describe("conventions", () => {
  test.each([
    ["Ready=True", "ready"],
    ["Ready=True@1", "waiting"],
    ["Ready=Unknown", "waiting"],
    ["Ready=True Synced=False", "waiting"],
    ["Ready=True Degraded=True", "waiting"],
    ["Ready=True Progressing=True BackupFailed=True", "ready"],
    ["Available=False", "waiting"],
    ["Available=True@1", "waiting"],
    ["Available=True Progressing=True:NewReplicaSetAvailable", "ready"],
    ["Available=True Progressing=True:Scaling", "waiting"],
    ["Progressing=False:ProgressDeadlineExceeded", "failed"],
    ["DatabaseReady=False", "waiting"],
    ["SpecError=True", "waiting"],
    ["SpecError=False NoErrors=True Paused=False", "unknown"],
    ["NotReady=True", "waiting"],
    ["Failed=True", "failed"],
    ["Failed=True@1", "waiting"],
    ["Failed=True Failed=False Synced=True", "ready"],
    ["Succeeded=Unknown", "waiting"],
    ["Succeeded=False", "failed"],
    [{ phase: "Running" }, "ready"],
    [{ phase: "Pending" }, "waiting"],
    [{ phase: "Failed" }, "failed"],
    [{ phase: "Failed", observedGeneration: 1 }, "waiting"],
    [{ state: "CONFIG_ERROR" }, "waiting"],
    [{ state: "Initialized" }, "unknown"],
    [{ health: { status: "Degraded" } }, "waiting"],
    [{ ready: false }, "waiting"],
    [{ updateStatus: "failed" }, "waiting"],
    [{ phase: "Running", lastBackupStatus: "Failed" }, "ready"],
    [{ failureMessage: "no quota" }, "waiting"],
    [{ revision: 0, phase: "" }, "silent"],
    ["Bound=False:BindingFailed", "waiting"],
  ])("%j is %s", (status, state) => expect(stateOf(status)).toBe(state));

  test("counts are compared with the spec, and nothing need be available at zero replicas", () => {
    expect(stateOf({ readyReplicas: 1 }, { spec: { replicas: 2 } })).toBe("waiting");
    expect(stateOf({ readyReplicas: 2 }, { spec: { replicas: 2 } })).toBe("ready");
    expect(stateOf({ readyReplicas: 2, updatedReplicas: 1 }, { spec: { replicas: 2 } })).toBe("unknown");
    expect(stateOf("Available=False", { spec: { replicas: 0 } })).toBe("ready");
  });

  test("a status of any shape gets a verdict", () => {
    const key = fc.constantFrom("conditions", "phase", "health", "parents", "ingress", "observedGeneration");
    const verdicts = fc.property(fc.dictionary(key, fc.jsonValue()), (status) => {
      expect(["ready", "waiting", "failed", "silent", "unknown"]).toContain(stateOf(status));
    });
    fc.assert(verdicts, { seed: 1 });
  });
});

describe("a status is ready only on a sign of health", () => {
  test.each([
    [{ phase: "Broken" }, "waiting"],
    [{ phase: "Kaputt" }, "unknown"],
    [{ state: "NotRunning" }, "unknown"],
    [{ state: "PartiallyAvailable" }, "unknown"],
    [{ state: 3 }, "unknown"],
    [{ url: "https://example.com" }, "unknown"],
    [{ healthy: true }, "ready"],
    [{ healthy: false }, "waiting"],
    ["Launched=True", "unknown"],
    ["Deployed=True", "ready"],
    ["Deployed=True Bound=False", "unknown"],
    ["Available=True Progressing=Unknown", "unknown"],
    [{ phase: "Kaputt", conditions: conditions("Synced=True") }, "unknown"],
    [{ state: "open", conditions: conditions("Ready=True") }, "ready"],
    [{ shards: [{ state: "Running" }, { state: "Running" }] }, "ready"],
    [{ shards: [{ state: "Running" }, { state: "Kaputt" }] }, "unknown"],
    [{ phase: "Running", shards: [{ state: "Failed" }] }, "unknown"],
    [{ phase: "Running", sync: { errorMessage: "no route" } }, "unknown"],
    [{ phase: "Running", history: [{ state: "Failed" }] }, "ready"],
  ])("%j is %s", (status, state) => expect(stateOf(status)).toBe(state));

  test("no made-up word is one", () => {
    const field = fc.constantFrom("phase", "state", "status", "health", "clusterState");
    const verdicts = fc.property(field, fc.stringMatching(/^Z[a-z]{2,10}$/), (name, word) => {
      expect(stateOf({ [name]: word, observedGeneration: 2 })).toBe("unknown");
    });
    fc.assert(verdicts, { seed: 1 });
  });
});

describe("operators", () => {
  const ROLLOUT = "Rollout.argoproj.io";
  const ROUTE = "HTTPRoute.gateway.networking.k8s.io";
  const POSTGRES = "Cluster.postgresql.cnpg.io";
  const paused = { phase: "Paused", currentStepIndex: 1 };
  const invalid = (why) => ({
    phase: "Degraded",
    message: `InvalidSpec: The Rollout "web" is invalid: spec.strategy.canary.${why}`,
  });
  const canary = (pause) => ({ strategy: { canary: { steps: [{ setWeight: 10 }, { pause }] } } });
  const parent = (name, text) => ({ parents: [{ parentRef: { name }, conditions: conditions(text) }] });

  test.each([
    [ROLLOUT, { phase: "Healthy", observedGeneration: "2" }, "ready", {}],
    [ROLLOUT, { phase: "Degraded", observedGeneration: "2" }, "failed", {}],
    [ROLLOUT, { phase: "Degraded", observedGeneration: "1" }, "waiting", {}],
    [ROLLOUT, invalid("steps[0].setWeight: Invalid value: 200: SetWeight needs to be between 0 and 100"), "failed", {}],
    [
      ROLLOUT,
      invalid(`steps[1].analysis.templates: Invalid value: "check": AnalysisTemplate 'check' not found`),
      "waiting",
      {},
    ],
    [ROLLOUT, paused, "ready", canary({})],
    [ROLLOUT, paused, "waiting", canary({ duration: "1m" })],
    [ROLLOUT, { updatedReplicas: 1, availableReplicas: 2 }, "waiting", { replicas: 2 }],
    ["AnalysisRun.argoproj.io", { phase: "Running" }, "waiting", {}],
    ["HelmRepository.source.toolkit.fluxcd.io", { observedGeneration: -1 }, "ready", { type: "oci" }],
    ["Certificate.cert-manager.io", "Issuing=True", "waiting", {}],
    ["Certificate.cert-manager.io", "Ready=False Issuing=False:Failed@2", "failed", {}],
    ["Certificate.cert-manager.io", "Ready=False Issuing=False:Policy@2", "failed", {}],
    ["Certificate.cert-manager.io", "Ready=False Issuing=False:Failed@1", "waiting", {}],
    ["Gateway.gateway.networking.k8s.io", "Accepted=Unknown Programmed=Unknown", "waiting", {}],
    [
      "Gateway.gateway.networking.k8s.io",
      { listeners: [{ conditions: conditions("Conflicted=True") }] },
      "waiting",
      {},
    ],
    [ROUTE, parent("a", "Accepted=True ResolvedRefs=False"), "waiting", {}],
    [ROUTE, parent("a", "Accepted=True ResolvedRefs=True"), "ready", {}],
    [ROUTE, parent("former", "Accepted=True@1"), "unknown", { parentRefs: [{ name: "a" }] }],
    ["Bucket.s3.aws.upbound.io", "Synced=True", "waiting", {}],
    ["Bucket.s3.aws.upbound.io", "Synced=False:ReconcilePaused", "ready", {}],
    ["Provider.pkg.crossplane.io", "Installed=True", "waiting", {}],
    [POSTGRES, { phase: "Setting up primary" }, "waiting", {}],
    [POSTGRES, { phase: "Cluster in healthy state", readyInstances: 2 }, "waiting", { instances: 3 }],
    [POSTGRES, { phase: "Cluster in healthy state", readyInstances: 3 }, "ready", { instances: 3 }],
    ["Prometheus.monitoring.coreos.com", "Reconciled=True", "waiting", {}],
    ["Prometheus.monitoring.coreos.com", "Available=Degraded Reconciled=True", "waiting", {}],
    ["Prometheus.monitoring.coreos.com", "Available=True@2 Reconciled=True@2", "ready", {}],
  ])("%s with %j is %s", (type, status, state, spec) => expect(stateOf(status, { type, spec })).toBe(state));
});
