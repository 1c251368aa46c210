// The text of `kubesteady import`.
import { groupBy } from "../model/group";
import type { LeftOut, NamespaceImport, Omission, ReleaseImport } from "../model/import";
import { isObject } from "../model/json";
import { indented, line } from "./line";
import type { Line } from "./line";
import { distinct, listed, plural } from "./words";

const MAX_NAMED = 8;

const BLANK = line("quiet", "");
const heading = (text: string) => [BLANK, line("plain", `# ${text}`)];

/** JavaScript source, with one line for each property of the outer two levels. */
function argLines(args: object): Line[] {
  return Object.entries(args)
    .filter(([, value]) => value !== undefined)
    .flatMap(([key, value]) =>
      isObject(value)
        ? [`${key}: {`, ...argLines(value).map(({ text }) => text), "},"]
        : `${key}: ${JSON.stringify(value).replaceAll('","', '", "')},`,
    )
    .map((text) => line("plain", `  ${text}`));
}

function programLines(name: string, args: object): Line[] {
  const source = [
    line("plain", 'import { Manifests } from "kubesteady";'),
    line("plain", `new Manifests(${JSON.stringify(name)}, {`),
    ...argLines(args),
    line("plain", "});"),
  ];
  return [...heading("Add to your Pulumi program"), ...indented(source)];
}

const PREVIEW = "Run `npx kubesteady preview --fail-on rollout,replace,delete`. Each object should show as adopt.";
const UP = "Run `pulumi up`, and then remove `adopt`. From then on, removing an object from the program deletes it.";

const stepLines = (steps: readonly string[]) => [
  ...heading("Next steps"),
  ...steps.map((step, index) => line("plain", `${index + 1}. ${step}`)),
];

const WHY: Record<Omission["reason"], (by?: string) => string> = {
  secret: () =>
    "Secrets, since their data would be in the files. They stay in the cluster, and pods keep reading them. " +
    "To manage one, declare it with values from `pulumi config set --secret`, or import it by name with --show-secrets",
  patched: () =>
    "Changed by a kubesteady Patch, whose values may be secret. To write one anyway, import it by name with --show-secrets",
  deployer: (by) => `Managed by ${by}. To take an object over anyway, give its name`,
  stack: (by) => `Managed by the stack ${by}. \`kubesteady render\` prints its objects`,
  "cluster-scoped": () =>
    "Cluster-scoped, and needed by these objects. They stay as they are, and a new cluster needs them too",
  "would-run-again": () => "Jobs that have failed or that delete themselves, since an update would run them again",
  terminating: () => "Being deleted",
  controller: () => "Made by Kubernetes or by a controller",
};

function leftOutLines(leftOut: readonly LeftOut[], full: boolean): Line[] {
  const order = Object.keys(WHY);
  const sorted = leftOut.toSorted((a, b) => order.indexOf(a.reason) - order.indexOf(b.reason));
  return groupBy(sorted, ({ reason, by }) => WHY[reason](by)).flatMap((group) => {
    const { reason, by, release } = group[0];
    const hint = release ? `. For the whole chart, use --release ${release}` : "";
    const isRoutine = reason === "controller" && !full;
    const kinds = groupBy(group, ({ kind }) => kind).map((objects) => {
      const names = objects.map(({ name }) => name);
      return line("quiet", `| ${objects[0].kind}: ${listed(names, full ? Infinity : isRoutine ? 2 : MAX_NAMED)}`);
    });
    return [line(isRoutine ? "quiet" : "warn", `* ${WHY[reason](by)}${hint}:`), ...indented(kinds)];
  });
}

function unreadLines(unread: NamespaceImport["unread"], full: boolean): Line[] {
  return groupBy(unread, ({ because }) => because).map((group) => {
    const kinds = group.map(({ kind }) => (full ? kind : kind.replace(/^([A-Z]\w*)\..*/, "$1")));
    const effect = kinds.includes("Secret") ? " Secrets stay in the cluster, and pods keep reading them." : "";
    return line("warn", `! Not read (${group[0].because}): ${listed(kinds)}.${effect}`);
  });
}

function letGoSteps({ objects }: NamespaceImport): string[] {
  return distinct(objects.map(({ deployer }) => deployer)).map((deployer) => {
    if (!deployer) return "Stop any job that applies these objects, especially one that runs `kubectl apply --prune`.";
    const count = plural(objects.filter((object) => object.deployer === deployer).length, "object");
    return deployer === "Terraform"
      ? `Terraform made ${count}. Remove them from its configuration, and from its state with \`terraform state rm\`.`
      : `${deployer} deployed ${count}. Make it let go of them without deleting them.`;
  });
}

export function namespaceImportLines(result: NamespaceImport, full = false): Line[] {
  const { namespace, args, objects, leftOut, unread } = result;
  const omitted = [...leftOutLines(leftOut, full), ...unreadLines(unread, full)];
  const omissions = omitted.length > 0 ? [...heading("Left out"), ...omitted] : [];
  if (objects.length === 0)
    return [
      line("plain", `Nothing in the namespace ${namespace} was imported, and no file was written.`),
      ...omissions,
    ];

  const kinds = groupBy(objects, ({ kind }) => kind).map((group) => `${group.length} ${group[0].kind}`);
  const review = objects.some(({ kind }) => kind === "Secret")
    ? "The Secrets' files hold their data. Keep them out of version control."
    : "Read the files before you commit them: a ConfigMap or an environment variable may hold a password.";
  const stamps = args.ignoreAnnotations ?? args.ignoreLabels;
  return [
    line("add", `Wrote ${plural(objects.length, "file")} to ${args.files}: ${listed(kinds)}.`),
    ...omissions,
    ...programLines(namespace, args),
    ...(stamps ? [line("quiet", "* The ignored keys were written by controllers, and are not in the files.")] : []),
    ...stepLines([review, ...letGoSteps(result), PREVIEW, UP]),
  ];
}

export function releaseImportLines({ namespace, revision, laterRevision, args, storedIn }: ReleaseImport): Line[] {
  const { chart, releaseName, valueFiles: [file] = [] } = args.helm;
  const source = `revision ${revision} of the Helm release ${releaseName}`;
  const forget = `kubectl delete ${storedIn.toLowerCase()} --namespace ${namespace} --selector owner=helm,name=${releaseName}`;
  return [
    file
      ? line("add", `Wrote the values of ${source} to ${file}.`)
      : line("plain", `No file was written, since ${source} has only its chart's default values.`),
    ...(file
      ? [
          line(
            "warn",
            "! Values may hold passwords. Before you commit the file, move those to `pulumi config set --secret`, and pass them in helm.values.",
          ),
        ]
      : []),
    ...(laterRevision
      ? [
          line(
            "warn",
            `! A later revision is ${laterRevision}, so some objects may differ from these values. The preview shows where.`,
          ),
        ]
      : []),
    ...programLines(releaseName, args),
    ...stepLines([
      `Helm does not record where the chart ${chart} came from. Add its repository as helm.repo, or set helm.chart to its folder or its oci:// reference.`,
      PREVIEW,
      UP,
      `Run \`${forget}\`. Do not run \`helm uninstall\`, which deletes the objects.`,
    ]),
  ];
}
