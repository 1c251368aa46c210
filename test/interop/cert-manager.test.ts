import { X509Certificate } from "node:crypto";
import { eventually, unique } from "../support/cluster";
import { describeOperator } from "../support/controller";
import { web, widgets } from "../support/manifests";
import { describeWith } from "../support/programs";
import { RELOADER_PROGRAMS, startReloader } from "../support/reloader";
import { deployed } from "../support/stack";

const CERT_MANAGER = {
  programs: ["cert-manager-controller", "cainjector"],
  crds: "CERT_MANAGER_CRDS",
  async start(run) {
    const flags = ["--leader-elect=false", `--kubeconfig=${process.env.KUBECONFIG}`];
    await run(["cert-manager-controller", ...flags], {}, (log) => expect(log).toContain("enabled controllers"));
    await run(["cainjector", ...flags], {}, (log) => expect(log).toContain("Starting workers"));
  },
};
const WAIT = { wait: true, timeout: 60 };

const resource = (kind, name, spec, metadata = {}) => ({
  apiVersion: "cert-manager.io/v1",
  kind,
  metadata: { name, ...metadata },
  spec,
});
const selfSigned = resource("Issuer", "self", { selfSigned: {} });
const certificate = (spec = {}, metadata = {}) =>
  resource(
    "Certificate",
    "web",
    { secretName: "tls", dnsNames: ["a.example.com"], issuerRef: { name: "self" }, ...spec },
    metadata,
  );
const tls = (fields = {}) => ({ apiVersion: "v1", kind: "Secret", metadata: { name: "tls" }, ...fields });
const issued = async (space) => new X509Certificate(Buffer.from((await space.get(tls())).data["tls.crt"], "base64"));
const rollouts = (plans) => plans.filter((plan) => plan.rollout).map(({ kind, rollout }) => [kind, rollout]);

describeOperator("the real cert-manager", CERT_MANAGER, () => {
  test("up returns when a chain is issued, and again when a changed certificate is", async () => {
    const authority = { isCA: true, commonName: "authority", secretName: "authority", issuerRef: { name: "self" } };
    const chain = (spec, metadata = {}) => [
      certificate({ issuerRef: { name: "authority" }, duration: "240h", renewBefore: "24h", ...spec }, metadata),
      resource("Issuer", "authority", { ca: { secretName: "authority" } }),
      resource("Certificate", "authority", authority),
      selfSigned,
    ];
    const { space, stack } = await deployed(chain({}), WAIT);
    const first = await issued(space);
    expect([first.issuer, first.subjectAltName]).toEqual(["CN=authority", "DNS:a.example.com"]);
    await stack.expectEmpty();

    expect(rollouts(await stack.declare(...chain({}, { labels: { team: "shop" } })).converge())).toEqual([]);
    expect((await issued(space)).serialNumber).toBe(first.serialNumber);

    expect(rollouts(await stack.declare(...chain({ dnsNames: ["b.example.com"] })).up())).toEqual([]);
    expect((await issued(space)).subjectAltName).toBe("DNS:b.example.com");
    await stack.expectEmpty();
    expect(stack.said.filter((line) => line.startsWith("warning"))).toEqual([]);
  });

  test("a missing issuer is named when the wait ends", async () => {
    const { stack } = await deployed([], { wait: true, timeout: 8 });
    await expect(stack.declare(certificate()).up()).rejects.toThrow(/Certificate.*web: not ready after 8 s: .*Issuing/);
  });

  test.each([
    { type: "Ready", status: "False", reason: "Failed" },
    { type: "Denied", status: "True", reason: "Policy" },
  ])("a request that gets $type: $status fails the up at once, and a corrected spec recovers", async (answer) => {
    const { space, stack } = await deployed([], WAIT);
    // The test plays an issuer from outside cert-manager, and refuses the request.
    const refuse = () =>
      eventually(() => {
        const condition = { ...answer, message: "out of quota" };
        const patch = [
          { op: "add", path: "/status/conditions/-", value: condition },
          { op: "add", path: "/status/failureTime", value: new Date().toISOString() },
        ];
        return space.patch(patch, "issuer", resource("CertificateRequest", "web-1"), "/status");
      });
    stack.declare(certificate({ issuerRef: { name: "other", group: "example.com" } }));
    await expect(Promise.all([stack.up(), refuse()])).rejects.toThrow(/web: failed: Issuing is False .*out of quota/);
    await stack.declare(selfSigned, certificate()).up();
    expect((await issued(space)).subjectAltName).toBe("DNS:a.example.com");
  });

  test("what it writes into a declared Secret is no drift, and survives an update", async () => {
    const placeholder = (labels) =>
      tls({ metadata: { name: "tls", labels }, type: "kubernetes.io/tls", data: { "tls.crt": "", "tls.key": "" } });
    const others = [selfSigned, certificate({ commonName: "a.example.com", subject: { organizations: ["Shop"] } })];
    const { space, stack } = await deployed([placeholder({}), ...others], WAIT);
    const before = await space.get(tls());
    expect(await stack.drift()).toEqual([]);
    await stack.expectEmpty();

    await stack.declare(placeholder({ team: "shop" }), ...others).converge();
    const { data, metadata } = await space.get(tls());
    expect(data).toEqual(before.data);
    expect(metadata.annotations).toMatchObject(before.metadata.annotations);
    expect(metadata.labels).toEqual({ ...before.metadata.labels, team: "shop" });
  });

  test.each([
    ["left out", undefined],
    ["a placeholder", "Cg=="],
  ])("an injected caBundle that the program has as %s survives updates and follows a renewal", async (_, caBundle) => {
    const { space, stack } = await deployed([], WAIT);
    const name = unique();
    const annotations = { "cert-manager.io/inject-ca-from": `${space.name}/web` };
    const clientConfig = { service: { namespace: space.name, name: "webhook" }, caBundle };
    // With no rules, a webhook is never called.
    const webhooks = (kind, timeoutSeconds) => ({
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: `${kind}WebhookConfiguration`,
      metadata: { name, annotations },
      webhooks: [
        { name: "a.example.com", admissionReviewVersions: ["v1"], sideEffects: "None", clientConfig, timeoutSeconds },
      ],
    });
    const { crd } = widgets(name);
    const definition = (shortNames) => ({
      ...crd,
      metadata: { ...crd.metadata, annotations },
      spec: {
        ...crd.spec,
        names: { ...crd.spec.names, shortNames },
        // The server refuses a CRD whose caBundle is not a certificate.
        conversion: {
          strategy: "Webhook",
          webhook: { conversionReviewVersions: ["v1"], clientConfig: { service: clientConfig.service } },
        },
      },
    });
    const injected = (version) => [
      webhooks("Validating", version),
      webhooks("Mutating", version),
      definition([`${name}v${version}`]),
    ];
    const bundles = async () => {
      const [validating, mutating, { spec }] = await Promise.all(injected(1).map((object) => space.get(object)));
      const configs = [validating.webhooks[0], mutating.webhooks[0], spec.conversion.webhook];
      return configs.map(({ clientConfig }) => Buffer.from(clientConfig.caBundle ?? "", "base64").toString());
    };
    const expectInjected = () =>
      eventually(async () => {
        const authority = expect.stringContaining((await issued(space)).toString());
        expect(await bundles()).toEqual([authority, authority, authority]);
      });

    await stack.declare(selfSigned, certificate(), ...injected(1)).up();
    await expectInjected();
    await stack.expectEmpty();

    // Without the annotation the injector stops, so it cannot mend what an update loses.
    const before = await bundles();
    const unannotated = injected(2).map((object) => ({ ...object, metadata: { name: object.metadata.name } }));
    await stack.declare(selfSigned, certificate(), ...unannotated).converge();
    expect(await bundles()).toEqual(before);

    await stack.declare(selfSigned, certificate({ dnsNames: ["b.example.com"] }), ...injected(3)).up();
    await expectInjected();
    await stack.expectEmpty();
  });

  describeWith(RELOADER_PROGRAMS, "and the real Reloader", () => {
    test("the plan foresees the restart that a new certificate brings", async () => {
      const workload = web({ metadata: { annotations: { "secret.reloader.stakater.com/reload": "tls" } } });
      const { space, stack } = await deployed([selfSigned, certificate(), workload], WAIT);
      await startReloader(space);
      const plans = await stack.declare(selfSigned, certificate({ dnsNames: ["b.example.com"] }), workload).up();
      await eventually(async () => expect(await space.revision()).toBe(2));
      expect(rollouts(plans)).toEqual([["Certificate", "unknown"]]);
      await stack.expectEmpty();
    });
  });
});
