// What the schema and the running plugin must agree on.

export const COMPONENTS = ["Manifests", "KubeObject", "Patch"] as const;

/** Pulumi's name for one of our resources or types. */
export const tokenOf = (name: string) => `kubesteady:index:${name}`;

/** The args that cannot cross from another process, with the way out. */
export const NOT_DATA = {
  transform: "Edit the objects with the chart's values or a kustomization, or before you pass them.",
  cdk8s: "Run `cdk8s synth`, and give its output as `files`.",
};
