// The ways in which kubectl lets a kind be written.

/** Common kinds, each with kubectl's short name. */
const SHORT_NAMES: Record<string, string | undefined> = {
  ConfigMap: "cm",
  CronJob: "cj",
  CustomResourceDefinition: "crd",
  DaemonSet: "ds",
  Deployment: "deploy",
  HorizontalPodAutoscaler: "hpa",
  Ingress: "ing",
  Job: undefined,
  Namespace: "ns",
  NetworkPolicy: "netpol",
  PersistentVolume: "pv",
  PersistentVolumeClaim: "pvc",
  PodDisruptionBudget: "pdb",
  Secret: undefined,
  Service: "svc",
  ServiceAccount: "sa",
  StatefulSet: "sts",
};

const KIND_BY_SPELLING = new Map(
  Object.entries(SHORT_NAMES).flatMap(([kind, short = kind]) =>
    [kind, `${kind}s`, short, `${short}s`].map((spelling) => [spelling.toLowerCase(), kind] as const),
  ),
);

/** The common kind that this stands for, as `pvc` and `secrets` do. It needs no server. */
export const kindSpelledAs = (spelling: string) => KIND_BY_SPELLING.get(spelling.toLowerCase());
