// The text of `kubesteady status`: what needs attention, then what each resource runs, then a verdict.
import { groupBy } from "../model/group";
import { describeRef, keyOf } from "../model/object";
import type { ChartStatus, NewerConfig, ObjectStatus, ResourceStatus, StackStatus } from "../model/status";
import { indented, line } from "./line";
import type { Line } from "./line";
import { shortValue } from "./values";
import { listed, plural } from "./words";

export const STATUS_GATES = {
  unhealthy: ({ health }: ObjectStatus) => health === "unhealthy",
  stale: ({ stale }: ObjectStatus) => stale !== undefined,
};
export type StatusGate = keyof typeof STATUS_GATES;

/** How much is shown without `--full`: objects for each kind of finding, and rows and resources in the list. */
const MOST = { findings: 15, rows: 60, resources: 30 };

type Placed = ObjectStatus & { readonly cluster?: string };

/** Each object once, though a set and its Patches all list it. */
function objectsOf(resources: readonly ResourceStatus[]): Placed[] {
  const setsFirst = resources.toSorted((a, b) => Number(a.patch ?? 0) - Number(b.patch ?? 0));
  const all = setsFirst.flatMap(({ cluster, objects }) => objects.map((object) => ({ ...object, cluster })));
  return groupBy(all, (object) => `${object.cluster} ${keyOf(object)}`).map(([first]) => first);
}

const nameOf = (object: Placed) => `${describeRef(object)}${object.cluster ? ` on ${object.cluster}` : ""}`;
const detail = (text: string) => line("quiet", `| ${text}`);
const more = (count: number, what: string) => line("quiet", `* and ${count} more ${what}, which --full lists`);

const newerText = (config: NewerConfig) =>
  `${config.kind} ${config.name} changed at ${config.changedAt}, after ${plural(config.pods, "pod")} started`;

interface Finding {
  /** Completes "and 5 more". */
  readonly what: string;
  readonly tone: Line["tone"];
  /** What follows the object's name, and then the details. Undefined if the object has no such finding. */
  readonly describe: (object: ObjectStatus) => string[] | undefined;
}

const FINDINGS: Finding[] = [
  {
    what: "unhealthy",
    tone: "remove",
    describe: ({ health, reason, causes = [] }) =>
      health === "unhealthy" ? [`is unhealthy: ${reason}`, ...causes] : undefined,
  },
  {
    what: "stale",
    tone: "warn",
    describe: ({ stale }) =>
      stale && ["is stale: its pods keep old values until they restart", ...stale.map(newerText)],
  },
  {
    what: "on hold",
    tone: "warn",
    describe: ({ hold }) => (hold === undefined ? undefined : [`is on hold${hold && `: ${shortValue(hold)}`}`]),
  },
  {
    what: "still running",
    tone: "change",
    describe: ({ health, reason, causes = [] }) =>
      health === "running" ? [`is running: ${reason}`, ...causes] : undefined,
  },
  {
    what: "with changes that wait",
    tone: "change",
    describe: ({ postponed }) =>
      postponed && [
        "has changes that wait for its next rollout",
        ...postponed.map(({ path, before, after }) => {
          const [from, to] = [before, after].map((value) => (value === undefined ? "(none)" : shortValue(value)));
          return `${path.replace(/^spec\.template\.metadata\./, "")}: ${from} -> ${to}`;
        }),
      ],
  },
  {
    what: "with newer files",
    tone: "change",
    describe: ({ newerFiles }) =>
      newerFiles && [
        "has mounted files that are newer than its pods, and may not have read them again",
        ...newerFiles.map(newerText),
      ],
  },
];

function attentionLines(objects: readonly Placed[], full: boolean): Line[] {
  return FINDINGS.flatMap(({ what, tone, describe }) => {
    const found = objects.flatMap((object) => {
      const [text, ...details] = describe(object) ?? [];
      return text === undefined ? [] : [[line(tone, `! ${nameOf(object)} ${text}`), ...indented(details.map(detail))]];
    });
    const shown = full ? found : found.slice(0, MOST.findings);
    return [...shown.flat(), ...(shown.length < found.length ? [more(found.length - shown.length, what)] : [])];
  });
}

function notKnownLines(objects: readonly Placed[], full: boolean): Line[] {
  const names = (some: readonly Placed[]) => listed(some.map(nameOf), full ? Infinity : 3);
  const unknown = groupBy(
    objects.filter(({ health }) => health === "unknown"),
    ({ reason }) => `${reason}`,
  ).map((group) => line("warn", `? The health of ${names(group)} is not known: ${group[0].reason}`));
  const unread = groupBy(
    objects.filter((object) => object.unread),
    (object) => `${object.unread}`,
  ).map((group) =>
    line(
      "warn",
      `? ${listed(group[0].unread ?? [])} objects could not be listed, so a cause or stale config may be missed for ${names(group)}`,
    ),
  );
  const all = [...unknown, ...unread];
  return full || all.length <= MOST.findings
    ? all
    : [...all.slice(0, MOST.findings), more(all.length - MOST.findings, "not known")];
}

function chartText({ release, chart, version, pending }: ChartStatus): string {
  const what = chart ? `chart ${chart} ${version}` : "chart version not recorded";
  return `release ${release}, ${what}${pending ? `, ${pending} not finished` : ""}`;
}

const MARKS = {
  healthy: ["quiet", "="],
  unhealthy: ["remove", "!"],
  running: ["change", "~"],
  unknown: ["warn", "?"],
} as const;

function rows(objects: readonly ObjectStatus[]): Line[] {
  const width = objects.reduce((most, object) => Math.max(most, object.images ? describeRef(object).length : 0), 0);
  return objects.map((object) => {
    const { health, pods, images = [] } = object;
    const [tone, mark] = MARKS[health];
    const cells = [
      health.padEnd(9),
      describeRef(object).padEnd(width),
      (pods ? `${pods.ready}/${pods.wanted}` : "").padEnd(5),
      images.join(", "),
    ];
    return line(tone, `${mark} ${cells.join("  ")}`.trimEnd());
  });
}

/** Lower comes first: trouble, then what runs pods, then the rest. */
const rank = ({ health, images }: ObjectStatus) =>
  health === "unhealthy" ? 0 : health !== "healthy" ? 2 : images ? 1 : 3;

function resourceLines({ name, patch, cluster, charts, objects }: ResourceStatus, room: number): Line[] {
  const facts = [patch && "a Patch", cluster && `on ${cluster}`, ...charts.map(chartText)].filter(Boolean);
  const sorted = objects.toSorted((a, b) => rank(a) - rank(b));
  const rest = sorted.slice(room);
  const kinds = groupBy(rest, ({ kind }) => kind).map((group) => `${group.length} ${group[0].kind}`);
  return [
    line("plain", `# ${name}${facts.length > 0 ? ` (${facts.join("; ")})` : ""}`),
    ...indented([
      ...rows(sorted.slice(0, room)),
      ...(rest.length > 0 ? [more(rest.length, `(${listed(kinds, 6)})`)] : []),
    ]),
  ];
}

function listLines(resources: readonly ResourceStatus[], full: boolean): Line[] {
  const total = resources.reduce((sum, { objects }) => sum + objects.length, 0);
  if (full || total <= MOST.rows) return resources.flatMap((resource) => resourceLines(resource, Infinity));
  const best = ({ objects }: ResourceStatus) =>
    objects.reduce((first, object) => Math.min(first, rank(object)), Infinity);
  const shown = resources.toSorted((a, b) => best(a) - best(b)).slice(0, MOST.resources);
  const room = Math.max(3, Math.floor(MOST.rows / shown.length));
  const hidden = resources.length - shown.length;
  return [
    ...shown.flatMap((resource) => resourceLines(resource, room)),
    ...(hidden > 0 ? [more(hidden, "resources")] : []),
  ];
}

function verdict(objects: readonly Placed[]): string {
  if (objects.length === 0) return "It has deployed nothing with kubesteady.";
  const count = (test: (object: ObjectStatus) => unknown, what: string) => {
    const found = objects.filter(test).length;
    return found > 0 ? `${found} ${what}` : [];
  };
  const healths = (["unhealthy", "running", "unknown", "healthy"] as const).flatMap((one) =>
    count(({ health }) => health === one, one === "unknown" ? "not known" : one),
  );
  const others = [count(STATUS_GATES.stale, "stale"), count(({ hold }) => hold !== undefined, "on hold")].flat();
  return `${plural(objects.length, "object")}: ${listed(healths)}${others.length > 0 ? `; ${listed(others)}` : ""}.`;
}

export function statusLines({ project, stack, resources }: StackStatus, full = false): Line[] {
  const objects = objectsOf(resources);
  const unfinished = resources
    .flatMap(({ charts }) => charts)
    .flatMap(({ release, pending }) =>
      pending ? line("warn", `! The ${pending} of the release ${release} has not finished`) : [],
    );
  const sections = [
    [...attentionLines(objects, full), ...unfinished, ...notKnownLines(objects, full)],
    listLines(resources, full),
  ];
  return [
    ...sections.flatMap((lines) => (lines.length > 0 ? [...lines, line("quiet", "")] : [])),
    line("plain", `${project}/${stack}: ${verdict(objects)}`),
  ];
}
