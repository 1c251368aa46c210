import { PolicyPack } from "@pulumi/policy";
import { objectsOf } from "kubesteady";
import type { DeclaredObject } from "kubesteady";

interface Container {
  name: string;
  securityContext?: { privileged?: boolean };
}

/** Of a Pod, a workload or a CronJob. */
function containersOf({ spec }: DeclaredObject): Container[] {
  const pod = spec?.jobTemplate?.spec?.template?.spec ?? spec?.template?.spec ?? spec;
  return [...(pod?.initContainers ?? []), ...(pod?.containers ?? [])];
}

new PolicyPack("pods", {
  policies: [
    {
      name: "no-privileged-containers",
      description: "Containers must not be privileged.",
      enforcementLevel: "mandatory",
      validateResource({ props }, reportViolation) {
        for (const object of objectsOf(props)) {
          for (const { name, securityContext } of containersOf(object)) {
            if (securityContext?.privileged === true) {
              reportViolation(`${object.kind} ${object.metadata.name} has the privileged container ${name}.`);
            }
          }
        }
      },
    },
  ],
});
