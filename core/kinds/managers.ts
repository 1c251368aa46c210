/** The field managers of kubectl and of the usual graphical clients. Lens has no name of its own. */
const BY_HAND = /^(kubectl|oc$|k9s|dashboard|headlamp|node-fetch|Mozilla)/;

export const isByHand = (manager: string | undefined) => BY_HAND.test(manager ?? "");

/** `before-first-apply` is the server's name for whoever made an object that had no field managers. */
const DEPLOYERS =
  /^(helm|terraform|hashicorp|pulumi|kubesteady|argocd-(application-)?controller|kustomize-controller|kapp|before-first-apply)/i;

/** Whether what this manager writes comes from a person: by hand, or through a tool that deploys manifests. */
export const writesForPeople = (manager: string | undefined) => isByHand(manager) || DEPLOYERS.test(manager ?? "");
