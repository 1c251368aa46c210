import * as pulumi from "@pulumi/pulumi";
import { Manifests } from "kubesteady";

// Raise the version in chart/Chart.yaml and run `pulumi up`: no pod restarts, and `npx kubesteady explain deploy/web`
// shows the label that is pending. `pulumi up --config image=nginx:1.28` then rolls the pods, with that label.
new Manifests("web", {
  helm: { chart: "./chart", values: { image: new pulumi.Config().get("image") ?? "nginx:1.27" } },
});
