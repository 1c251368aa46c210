import { line } from "./line";
import type { Line } from "./line";
import { shortUrn } from "./report";
import type { Report } from "./report";

/** What the policy packs found, with the violations that stop an up first. */
export function policyLines({ policyViolations = [] }: Report): Line[] {
  return policyViolations
    .toSorted((a, b) => Number(b.level === "mandatory") - Number(a.level === "mandatory"))
    .flatMap(({ pack, policy, level, message, urn }) => [
      line("warn", `! ${level} policy ${pack}/${policy}${urn ? ` on ${shortUrn(urn)}` : ""}`),
      ...message.split("\n").map((text) => line("quiet", `    | ${text}`)),
    ]);
}
