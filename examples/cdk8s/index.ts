import * as pulumi from "@pulumi/pulumi";
import { App, Chart } from "cdk8s";
import * as kplus from "cdk8s-plus-33";
import { Manifests, token } from "kubesteady";

const password = new pulumi.Config().getSecret("password") ?? pulumi.secret("change-me-please");

const app = new App();
const chart = new Chart(app, "shop");
const secret = new kplus.Secret(chart, "database", { stringData: { password: token(password) } });
const web = new kplus.Deployment(chart, "web", {
  metadata: { name: "web" },
  containers: [{ image: "nginx:1.27", portNumber: 80, envVariables: { PASSWORD: secret.envValue("password") } }],
});
web.exposeViaService();

export const names = new Manifests("shop", { cdk8s: app }).names;
