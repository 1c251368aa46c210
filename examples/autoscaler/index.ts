import { KubeObject } from "kubesteady";

const labels = { app: "web" };

// `replicas` is where it starts. While the autoscaler exists, no up puts the count back, and no rule is needed.
const web = new KubeObject("web", {
  manifest: {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: "web" },
    spec: {
      replicas: 2,
      selector: { matchLabels: labels },
      template: {
        metadata: { labels },
        spec: { containers: [{ name: "app", image: "nginx:1.27", resources: { requests: { cpu: "100m" } } }] },
      },
    },
  },
});

new KubeObject("autoscaler", {
  manifest: {
    apiVersion: "autoscaling/v2",
    kind: "HorizontalPodAutoscaler",
    metadata: { name: "web" },
    spec: {
      scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: web.name },
      minReplicas: 2,
      maxReplicas: 10,
    },
  },
});
