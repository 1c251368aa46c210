import * as pulumi from "@pulumi/pulumi";
import { Manifests } from "kubesteady";

const labels = { app: "web" };

new Manifests("shop", {
  objects: [
    {
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name: "settings" },
      data: { GREETING: new pulumi.Config().get("greeting") ?? "hello" },
    },
    {
      apiVersion: "apps/v1",
      kind: "Deployment",
      // Declared, so the broad ignoreAnnotations pattern cannot hide its loss.
      metadata: { name: "web", annotations: { "reloader.stakater.com/auto": "true" } },
      spec: {
        selector: { matchLabels: labels },
        template: {
          metadata: { labels },
          spec: {
            containers: [{ name: "app", image: "nginx:1.27", envFrom: [{ configMapRef: { name: "settings" } }] }],
          },
        },
      },
    },
  ],
});
