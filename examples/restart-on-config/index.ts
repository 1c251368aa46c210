import * as pulumi from "@pulumi/pulumi";
import * as k8s from "kubesteady/k8s";

const config = new pulumi.Config();

// `pulumi up --config greeting=hi` restarts web, and leaves worker running.
const settings = new k8s.core.v1.ConfigMap("settings", {
  metadata: { name: "settings" },
  data: { GREETING: config.get("greeting") ?? "hello", QUEUE: config.get("queue") ?? "orders" },
});

function deploymentReading(name: string, key: string) {
  const labels = { app: name };
  // The name is an Output, so Pulumi writes the ConfigMap first, and a new image and a new value share one rollout.
  const env = [{ name: key, valueFrom: { configMapKeyRef: { name: settings.metadata.name, key } } }];
  return new k8s.apps.v1.Deployment(name, {
    metadata: { name },
    spec: {
      selector: { matchLabels: labels },
      template: {
        metadata: { labels },
        spec: { containers: [{ name: "app", image: config.get("image") ?? "nginx:1.27", env }] },
      },
    },
  });
}

deploymentReading("web", "GREETING");
deploymentReading("worker", "QUEUE");
