import * as pulumi from "@pulumi/pulumi";
import { Manifests } from "kubesteady";

const password = new pulumi.Config().getSecret("password") ?? pulumi.secret("change-me-please");

new Manifests("web", {
  helm: { chart: "./chart", values: { image: "nginx:1.27", password } },
  // The chart makes both anew on every render. Without these rules, every up would restart the pods.
  rules: [
    { annotations: ["^rollme$"], createOnly: true },
    { match: { kind: "Secret" }, fields: ["data.sessionKey"], createOnly: true },
  ],
});
