// This was `import * as k8s from "@pulumi/kubernetes"`. On a stack that is deployed already, run
// `npx kubesteady handover` first: the objects then keep their names and their pods.
import * as k8s from "kubesteady/k8s";

const labels = { app: "web" };

const web = new k8s.apps.v1.Deployment("web", {
  spec: {
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers: [{ name: "app", image: "nginx:1.27" }] } },
  },
});

const service = new k8s.core.v1.Service("web", {
  spec: { selector: web.spec.template.metadata.labels, ports: [{ port: 80 }] },
});

export const name = web.metadata.name;
export const address = service.spec.clusterIP;
