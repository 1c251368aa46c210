// What `pulumi stack export` prints.

export interface StateResource {
  urn: string;
  type: string;
  id?: string;
  created?: string;
  /** Its last create or update failed. */
  initErrors?: string[];
  custom?: boolean;
  external?: boolean;
  delete?: boolean;
  retainOnDelete?: boolean;
  protect?: boolean;
  provider?: string;
  parent?: string;
  deletedWith?: string;
  replaceWith?: string[];
  dependencies?: string[];
  propertyDependencies?: Record<string, string[] | null>;
  inputs?: Record<string, unknown>;
  outputs?: Record<string, unknown>;
}

export interface Deployment {
  deployment?: {
    resources?: StateResource[];
    /** The steps that were under way when the state was last saved. */
    pending_operations?: { resource: StateResource; type: string }[];
  };
}

/** The Pulumi type of one of our resources. */
export const resourceType = (name: string) => `pulumi-nodejs:dynamic/kubesteady:${name}`;

export const holdsObjects = ({ type, outputs }: StateResource) =>
  type.startsWith(resourceType("")) && outputs?.__state !== undefined;
