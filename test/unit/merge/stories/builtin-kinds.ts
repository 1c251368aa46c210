import { configMap, envOf, service, web } from "../../../support/manifests";
import { forget, killedUp, manager, up } from "./story";

const [edit, helm] = [manager("kubectl-edit"), manager("helm")];
const pod = (spec) => ({ spec: { template: { spec } } });
const app = (fields) => pod({ containers: [{ name: "app", ...fields }] });
const withInit = (fields) => web({ pod: { initContainers: [{ name: "init", image: "busybox:1", ...fields }] } });
const tolerating = (...tolerations) => web({ pod: { tolerations } });
const exists = (key, fields = {}) => ({ key, operator: "Exists", ...fields });
const IMAGE_RULE = { rules: [{ fields: ["spec.template.spec.containers[*].image"] }] };

const hotfixes = [
  {
    title: "a hotfix is drift though the program names a third value",
    steps: [up(web()), edit.patches(app({ image: "hot" })), up(web({ image: "nginx:3" }))],
    plan: ["~ app.image: drift by kubectl-edit", "pods roll"],
  },
  {
    title: "a hotfix that the program agrees with is no change",
    steps: [up(web()), edit.patches(app({ image: "hot" })), up(web({ image: "hot" }))],
    plan: [],
  },
  {
    title: "a hotfix that a rule covers does not make the program's edit drift",
    config: IMAGE_RULE,
    steps: [up(web()), edit.patches(app({ image: "hot" })), up(web({ image: "nginx:3" }))],
    plan: ["~ app.image: program by kubectl-edit", "pods roll"],
  },
  {
    title: "a hotfix is drift though the program drops the item it is in",
    steps: [up(web({ env: envOf("A=1", "B=1") })), edit.patches(app({ env: envOf("A=hot") })), up(web())],
    plan: ["- app.env[name=A]: drift by kubectl-edit", "- app.env[name=B]: program", "pods roll"],
  },
  {
    title: "an added value is drift once the program declares another, and a default is not",
    steps: [
      up(web()),
      edit.patches(app({ env: envOf("A=hot") })),
      up(web({ env: envOf("A=1"), container: { imagePullPolicy: "Always" } })),
    ],
    plan: ["~ app.env[name=A].value: drift by kubectl-edit", "~ app.imagePullPolicy: program", "pods roll"],
  },
  {
    title: "a deleted value is drift though the program changes it",
    steps: [
      up(configMap("c", { a: "1", b: "1" })),
      edit.patches({ data: { a: null } }),
      up(configMap("c", { a: "2", b: "1" })),
    ],
    plan: ["+ data.a: drift"],
  },
  {
    title: "the program's edit of one item does not hide a hotfix in another",
    steps: [
      up(tolerating(exists("a"), exists("b"))),
      edit.patches(pod({ tolerations: [exists("a", { effect: "NoSchedule" }), exists("b")] })),
      up(tolerating(exists("a"), exists("b", { effect: "NoExecute" }))),
    ],
    plan: [
      "- spec.template.spec.tolerations[0].effect: drift by kubectl-edit",
      "+ spec.template.spec.tolerations[1].effect: program",
      "pods roll",
    ],
  },
  {
    title: "a hotfix is drift though the record is lost",
    steps: [up(web()), edit.patches(app({ image: "hot" })), forget, up(web())],
    plan: ["~ app.image: drift by kubectl-edit", "pods roll"],
  },
  {
    title: "what a killed run wrote is no hotfix, and is not shown",
    steps: [up(web()), killedUp(web({ image: "nginx:2" })), up(web({ image: "nginx:3" }))],
    plan: ["~ app.image: program", "pods roll"],
    then: (_live, { changes }) => expect(changes).toMatchObject([{ before: "[secret]", after: "nginx:3" }]),
  },
  {
    title: "what a killed run added by a patch is removed",
    steps: [
      up(web({ env: envOf("A=1") })),
      edit.patches(app({ env: envOf("A=hot") })),
      killedUp(web({ env: envOf("TOKEN=hunter2") })),
      up(web()),
    ],
    plan: ["- app.env[name=TOKEN]: program", "pods roll"],
  },
  {
    title: "what an earlier tool wrote is no hotfix",
    steps: [helm.creates(web()), up(web({ image: "nginx:2" }))],
    plan: ["~ app.image: program by helm", "pods roll"],
  },
];

const defaults = [
  {
    title: "restartPolicy is no default of an init container, so dropping it is a change",
    steps: [up(withInit({ restartPolicy: "Always" })), up(withInit({}))],
    plan: ["- spec.template.spec.initContainers[name=init].restartPolicy: program", "pods roll"],
  },
  {
    title: "restartPolicy added to an init container by hand is reported",
    steps: [
      up(withInit({})),
      edit.patches(pod({ initContainers: [{ name: "init", restartPolicy: "Always" }] })),
      up(withInit({})),
    ],
    plan: ["report spec.template.spec.initContainers[name=init].restartPolicy by kubectl-edit"],
  },
  {
    title: "dropping a value that the server fills in again is no change",
    steps: [up(web({ pod: { restartPolicy: "Always", dnsPolicy: "ClusterFirst" } })), up(web())],
    plan: [],
  },
  {
    title: "dropping a value that only means the default changes the template",
    steps: [up(web({ pod: { enableServiceLinks: true } })), up(web())],
    plan: ["- spec.template.spec.enableServiceLinks: program", "pods roll"],
  },
  {
    title: "the defaults that an earlier tool owns are not reported",
    steps: [
      manager("HashiCorp").creates(
        web({ container: { readinessProbe: { httpGet: { port: 80 } } }, pod: { shareProcessNamespace: false } }),
      ),
      up(web({ container: { readinessProbe: { httpGet: { port: 80 } } } })),
    ],
    plan: [],
  },
];

const http = service({ ports: [{ name: "http", port: 80 }] });
const renumber = edit.patches([{ op: "replace", path: "/spec/ports/0/port", value: 85 }]);
const PORT_PUT_BACK = [
  "- spec.ports[port=85,protocol=TCP]: drift by kubectl-edit",
  "+ spec.ports[port=80,protocol=TCP]: drift",
];
const listening = web({ container: { ports: [{ name: "http", containerPort: 80 }] } });

const ports = [
  {
    title: "a named port whose number was edited is put back",
    steps: [up(http), renumber, up(http)],
    plan: PORT_PUT_BACK,
  },
  { title: "so is a port with no name", steps: [up(service()), renumber, up(service())], plan: PORT_PUT_BACK },
  {
    title: "so is a container's port",
    steps: [
      up(listening),
      edit.patches([{ op: "replace", path: "/spec/template/spec/containers/0/ports/0/containerPort", value: 85 }]),
      up(listening),
    ],
    plan: [
      "- app.ports[containerPort=85,protocol=TCP]: drift by kubectl-edit",
      "+ app.ports[containerPort=80,protocol=TCP]: drift",
      "pods roll",
    ],
  },
  {
    title: "a port that someone added under another name stays",
    steps: [up(http), edit.patches({ spec: { ports: [{ name: "debug", port: 85 }] } }), up(http)],
    plan: ["report spec.ports[port=85,protocol=TCP] by kubectl-edit"],
  },
];

const notIn = (key, value) => ({ key, operator: "NotIn", values: [value] });
const AKS = [notIn("control-plane", "true"), notIn("kubernetes.azure.com/managedby", "aks")];
const aksAdds = (...declared) =>
  manager("admissionsenforcer").patches({
    webhooks: [{ name: "a.example.com", namespaceSelector: { matchExpressions: [...declared, ...AKS] } }],
  });
/** It has no rules, so the server never calls it. */
const webhook = (timeoutSeconds, ...expressions) => ({
  apiVersion: "admissionregistration.k8s.io/v1",
  kind: "ValidatingWebhookConfiguration",
  metadata: { name: "stories.example.com" },
  webhooks: [
    {
      name: "a.example.com",
      timeoutSeconds,
      sideEffects: "None",
      admissionReviewVersions: ["v1"],
      clientConfig: { service: { name: "none", namespace: "none" } },
      namespaceSelector: expressions.length > 0 ? { matchExpressions: expressions } : undefined,
    },
  ],
});
const HOOK = "webhooks[name=a.example.com]";
const EXPRESSIONS = `${HOOK}.namespaceSelector.matchExpressions`;
const [own, other] = [notIn("team", "a"), notIn("tier", "b")];
const hasExpressions =
  (...expected) =>
  (live) =>
    expect(live.webhooks[0].namespaceSelector.matchExpressions).toEqual(expected);

const controllers = [
  {
    title: "what a Patch adds stays, with no built-in rules too",
    config: { builtinRules: false, undeclared: "remove" },
    steps: [
      up(configMap("c")),
      manager("kubesteady-patch-1").patches({ metadata: { labels: { a: "1" } } }),
      up(configMap("c")),
    ],
    plan: ["ignore metadata.labels.a by kubesteady-patch-1"],
  },
  {
    title: "Argo Rollouts' hash stays in a Service's selector",
    steps: [
      up(service()),
      manager("rollouts-controller").patches({ spec: { selector: { "rollouts-pod-template-hash": "abc" } } }),
      up(service({ publishNotReadyAddresses: true })),
      up(service({ selector: { app: "api" }, publishNotReadyAddresses: true })),
    ],
    plan: ["~ spec.selector.app: program", "ignore spec.selector.rollouts-pod-template-hash by rollouts-controller"],
  },
  {
    title: "AKS's expressions stay on a webhook that declares none",
    steps: [up(webhook(5)), aksAdds(), up(webhook(6))],
    plan: [`~ ${HOOK}.timeoutSeconds: program`, `ignore ${EXPRESSIONS} by admissionsenforcer`],
  },
  {
    title: "AKS's expressions stay beside the program's, through several ups",
    steps: [
      up(webhook(5, own)),
      aksAdds(own),
      up(webhook(6, own)),
      up(webhook(6, other, own)),
      up(webhook(7, other, own)),
    ],
    plan: [
      `~ ${HOOK}.timeoutSeconds: program`,
      `ignore ${EXPRESSIONS}[2] by admissionsenforcer`,
      `ignore ${EXPRESSIONS}[3] by admissionsenforcer`,
    ],
    then: hasExpressions(other, own, ...AKS),
  },
  {
    title: "AKS's expressions stay when the program drops its own",
    steps: [up(webhook(5, own)), aksAdds(own), up(webhook(5)), up(webhook(6))],
    plan: [`~ ${HOOK}.timeoutSeconds: program`],
    then: hasExpressions(...AKS),
  },
];

export const BUILTIN_STORIES = [...hotfixes, ...defaults, ...ports, ...controllers];
