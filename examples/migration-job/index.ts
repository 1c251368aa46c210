import * as pulumi from "@pulumi/pulumi";
import { Manifests } from "kubesteady";

const image = new pulumi.Config().get("image") ?? "nginx:1.27";
const labels = { app: "web" };

// A Job's pod template cannot change, so a new image replaces the Job, which runs it again.
const migrate = {
  apiVersion: "batch/v1",
  kind: "Job",
  metadata: { name: "migrate" },
  spec: {
    backoffLimit: 0,
    template: {
      spec: { restartPolicy: "Never", containers: [{ name: "migrate", image, command: ["echo", "migrated"] }] },
    },
  },
};

const web = {
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name: "web" },
  spec: {
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers: [{ name: "app", image }] } },
  },
};

new Manifests("shop", {
  objects: [migrate, web],
  // Wave -1 must be ready, which for a Job means complete, before the Deployment in wave 0 is written.
  rules: [{ match: { kind: "Job", name: "migrate" }, wave: -1 }],
});
