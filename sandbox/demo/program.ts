import { KubeObject } from "kubesteady";

const labels = { app: "web" };

new KubeObject("web", {
  manifest: {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: "web" },
    spec: {
      replicas: 2,
      progressDeadlineSeconds: 5,
      selector: { matchLabels: labels },
      template: {
        metadata: { labels },
        spec: { containers: [{ name: "app", image: process.env.DEMO_IMAGE ?? "nginx:1.27" }] },
      },
    },
  },
});
