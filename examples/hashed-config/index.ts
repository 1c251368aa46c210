import { Manifests } from "kubesteady";

const shop = new Manifests("shop", { files: ["k8s/**/*.yaml"] });

export const settings = shop.nameOf("ConfigMap", "settings");
