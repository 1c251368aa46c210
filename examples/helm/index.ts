import * as pulumi from "@pulumi/pulumi";
import { Manifests } from "kubesteady";

const config = new pulumi.Config();
const password = config.getSecret("password") ?? pulumi.secret("change-me-please");

new Manifests("web", {
  helm: {
    chart: "./chart",
    values: { image: "nginx:1.27", password },
    // The chart makes a session key at random. It is made once, and again when this number changes.
    regenerate: { "Secret/web/sessionKey": config.getNumber("sessionKeyVersion") ?? 1 },
  },
  transform(object) {
    object.metadata.labels = { ...object.metadata.labels, team: "shop" };
  },
});
