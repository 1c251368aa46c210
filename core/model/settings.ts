/** Which objects a rule is for. Each field is a minimatch glob; an absent one matches everything. */
export interface RuleMatch {
  readonly apiVersion?: string;
  readonly kind?: string;
  readonly namespace?: string;
  readonly name?: string;
}

/** Leaves chosen values to whoever changes them in the cluster, and sets options for chosen objects. */
export interface Rule {
  /** @default every object */
  readonly match?: RuleMatch;
  /**
   * Where `annotations` and `labels` apply: the object's own metadata, or every embedded `metadata`.
   * @default "both"
   */
  readonly in?: "object" | "template" | "both";
  /** Patterns for annotation keys. Go (RE2) syntax, unanchored. */
  readonly annotations?: readonly string[];
  /** Patterns for label keys. Go (RE2) syntax, unanchored. */
  readonly labels?: readonly string[];
  /** Paths such as `spec.template.spec.containers[name=app].image`. `*` is a glob; a path covers all under it. */
  readonly fields?: readonly string[];
  /** Globs for field managers. Alone: whatever they wrote. With keys or fields: only if they wrote it. */
  readonly managers?: readonly string[];
  /**
   * The program's value counts only when the object is created.
   * @default false
   */
  readonly createOnly?: boolean;
  /**
   * Match only what the program does not declare, as `ignoreAnnotations` does.
   * @default false
   */
  readonly undeclaredOnly?: boolean;
  /**
   * A change to only these `annotations` and `labels` of a pod template waits for the workload's next rollout.
   * Such a rule ignores nothing.
   * @default false
   */
  readonly withNextRollout?: boolean;
  /** @default the `restartOnConfigChange` setting */
  readonly restartOnConfigChange?: boolean;
  /**
   * The object may be pruned or replaced, though its kind holds data.
   * @default false
   */
  readonly allowDestroy?: boolean;
  /**
   * False for an object behind a webhook that denies dry runs. Its plan is then not checked by the server.
   * @default true
   */
  readonly dryRun?: boolean;
  /**
   * Never delete the object: let go of it instead.
   * @default false
   */
  readonly retain?: boolean;
  /** @default the `wait` setting */
  readonly wait?: boolean;
  /**
   * Lower waves of a set are written first, and are ready before the next is written.
   * @default 0
   */
  readonly wave?: number;
  /** A CEL expression over the live object. It is ready when this is true. */
  readonly readyWhen?: string;
  /** A CEL expression over the live object. The wait fails at once when this is true. */
  readonly failedWhen?: string;
  /** @default the `stableFor` setting */
  readonly stableFor?: number;
  /** @default the `giveUpAfter` setting */
  readonly giveUpAfter?: number;
}

/** An object that `kubesteady handover` took out of pulumi-kubernetes' hands. */
export interface HandedOver {
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
  /** The name of the Pulumi resource that held it. */
  readonly resource: string;
}

/** Each can stand in stack config as `kubesteady:<name>` or in a resource's args. Lists add up; the rest override. */
export interface Settings {
  /** Patterns for annotation keys that others may add. Go (RE2) syntax, unanchored. Declared keys never match. */
  readonly ignoreAnnotations?: readonly string[];
  /** Patterns for label keys that others may add. Go (RE2) syntax, unanchored. Declared keys never match. */
  readonly ignoreLabels?: readonly string[];
  /** Leave chosen values to whoever changes them in the cluster, and set options for chosen objects. */
  readonly rules?: readonly Rule[];
  /**
   * What to do about annotations and labels that nobody declared and no rule covers.
   * @default "report"
   */
  readonly undeclared?: "report" | "remove" | "keep";
  /**
   * What to do when a declared field was changed in the cluster: put it back, or stop before writing.
   * @default "revert"
   */
  readonly onDrift?: "revert" | "fail";
  /**
   * What to do when a write, a hook or a wait of an update fails: leave what was written, or put back what ran before.
   * @default "keep"
   */
  readonly onFailure?: "keep" | "rollback";
  /** Globs for field managers whose additions are removed, such as `kubectl-edit`. */
  readonly revertManagers?: readonly string[];
  /**
   * Ignore what well-known controllers write, such as `restartedAt`.
   * @default true
   */
  readonly builtinRules?: boolean;
  /**
   * Restart a workload when an update changes a value that it reads from a ConfigMap or a Secret.
   * @default false
   */
  readonly restartOnConfigChange?: boolean;
  /**
   * Take over objects that already exist.
   * @default false
   */
  readonly adopt?: boolean;
  /**
   * Wait for objects to become ready, and to be gone.
   * @default true
   */
  readonly wait?: boolean;
  /**
   * How long to wait, in seconds.
   * @default 600
   */
  readonly timeout?: number;
  /**
   * How long a new pod must stay ready without a restart, in seconds.
   * @default 10
   */
  readonly stableFor?: number;
  /**
   * How long a pod may stay broken while nothing else in the run makes progress, in seconds.
   * @default 60
   */
  readonly giveUpAfter?: number;
  /**
   * The namespace of objects that name none.
   * @default the context's, or "default"
   */
  readonly namespace?: string;
  /**
   * The path of a kubeconfig, or its contents.
   * @default as kubectl: KUBECONFIG, ~/.kube/config, then the pod's service account
   */
  readonly kubeconfig?: string;
  /** @default the kubeconfig's current context */
  readonly context?: string;
  /** Written by `kubesteady handover`. These objects are adopted, under the names they have. */
  readonly handedOver?: readonly HandedOver[];
}
