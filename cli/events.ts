// Pulumi's event log, which has what `pulumi preview --json` leaves out.
import * as fs from "node:fs";
import { createInterface } from "node:readline";
import type { JsonObject } from "../core/model";
import type { PolicyViolation } from "../core/report";

interface EngineEvent {
  readonly policyEvent?: {
    readonly resourceUrn?: string;
    readonly message: string;
    readonly policyName: string;
    readonly policyPackName: string;
    readonly enforcementLevel: string;
  };
  readonly resOutputsEvent?: {
    readonly metadata: { readonly op: string; readonly urn: string; readonly new?: { readonly outputs?: JsonObject } };
  };
}

export interface Events {
  readonly policyViolations: PolicyViolation[];
  /** What pulumi-kubernetes expects each resource that it writes to become, by URN. */
  readonly previewedOutputs: Map<string, JsonObject>;
}

/** Most of the log is the state of resources that do not change, which is not worth parsing. */
const WANTED = /"policyEvent":|"resOutputsEvent":\{"metadata":\{"op":"(create|update)[^}]*"type":"kubernetes:/;

// eslint-disable-next-line no-control-regex
export const withoutColours = (text: string) => text.replace(/<\{%.*?%\}>|\u001b\[[\d;]*m/g, "");

/** `log` is a path, or a descriptor, which is closed. */
export async function readEvents(log: string | number): Promise<Events> {
  const events: Events = { policyViolations: [], previewedOutputs: new Map() };
  if (typeof log === "string" && !fs.existsSync(log)) return events;
  const input = typeof log === "string" ? fs.createReadStream(log) : fs.createReadStream("", { fd: log, start: 0 });
  for await (const line of createInterface({ input })) {
    // The last line of a Pulumi that was killed may be incomplete.
    if (!WANTED.test(line) || !line.endsWith("}}")) continue;
    const { policyEvent, resOutputsEvent } = JSON.parse(line) as EngineEvent;
    if (policyEvent) {
      const { policyPackName: pack, policyName: policy, enforcementLevel: level, resourceUrn, message } = policyEvent;
      events.policyViolations.push({ pack, policy, level, message: withoutColours(message).trim(), urn: resourceUrn });
    }
    const { urn, new: next } = resOutputsEvent?.metadata ?? {};
    if (urn && next?.outputs) events.previewedOutputs.set(urn, next.outputs);
  }
  return events;
}
