// The text of `kubesteady history`.
import type { History, PastRollout, TemplateChange } from "../model/inspection";
import { describeRef } from "../model/object";
import { deniedLines } from "./inspection";
import { indented, line } from "./line";
import type { Line } from "./line";
import { shortValue } from "./values";
import { listed, plural } from "./words";

const MAX_CHANGES = 8;

function causeText({ cause, tools = [], configs, managers = [], returnsTo, changes }: PastRollout): string {
  const by = managers.length > 0 ? ` by ${listed(managers)}` : "";
  const earlier = returnsTo ? `revision ${returnsTo}` : "an earlier revision";
  // Argo CD and others set kubectl's stamp too.
  const borrowed =
    tools.some((tool) => tool.startsWith("kubectl")) && managers.some((name) => !name.startsWith("kubectl"));
  const texts = {
    created: "created",
    up: `an up${configs ? `, for ${listed(configs)}` : ""}${returnsTo ? `, back to ${earlier}` : ""}`,
    restart: borrowed ? `a restart${by}` : `${listed(tools)}${configs ? `, for ${listed(configs)}` : ""}`,
    "stamp-removed": "NEEDLESS: it only removed a restart stamp",
    undo: `an undo, back to ${earlier}${by && `,${by}`}`,
    edit: `a change${by}`,
    unknown: changes ? "cause not known" : "not known, as the revision before it is gone",
  };
  return texts[cause];
}

function changeLine({ path, type, before, after }: TemplateChange): Line {
  const [tone, mark] = ({ added: ["add", "+"], removed: ["remove", "-"], changed: ["change", "~"] } as const)[type];
  const values = [before, after].filter((value) => value !== undefined).map(shortValue);
  return line(
    tone,
    `${mark} ${path.replace(/^spec\.template\./, "")}${values.length > 0 ? `: ${values.join(" -> ")}` : ""}`,
  );
}

function rolloutLines(rollout: PastRollout, full: boolean): Line[] {
  const { revision, time, notAfter, needless, changes = [] } = rollout;
  const hasValue = ({ before, after }: TemplateChange) => Number((before ?? after) !== undefined);
  const shown = changes.toSorted((a, b) => hasValue(b) - hasValue(a)).slice(0, full ? undefined : MAX_CHANGES);
  const more = changes.length - shown.length;
  const when = time ?? (notAfter ? `by ${notAfter}` : "(time not kept)");
  return [
    line(needless ? "warn" : "plain", `${`${revision}`.padEnd(3)} ${when.padEnd(20)}  ${causeText(rollout)}`),
    ...indented([
      ...shown.map(changeLine),
      ...(more > 0 ? [line("quiet", `| and ${more} more, which --full lists`)] : []),
    ]),
  ];
}

export function historyLines({ namespace, workloads, denied }: History, full = false): Line[] {
  const rollouts = workloads.flatMap((workload) => workload.rollouts);
  const needless = rollouts.filter((rollout) => rollout.needless).length;
  const total = `${plural(rollouts.length, "rollout")}${workloads.length > 1 ? ` of ${workloads.length} workloads` : ""}`;
  return [
    ...workloads.flatMap((workload) => [
      line("plain", `# ${describeRef(workload)}`),
      ...workload.rollouts.flatMap((rollout) => rolloutLines(rollout, full)),
    ]),
    ...deniedLines(denied),
    line(
      "plain",
      workloads.length === 0
        ? `The namespace ${namespace} has no Deployment, StatefulSet or DaemonSet. Name another with -n.`
        : `${total}${needless > 0 ? `, ${needless} needless` : ""}.`,
    ),
  ];
}
