import { isNoteworthy, UserError } from "../../core/model";
import type { ObjectPlan } from "../../core/model";
import { renderText } from "../../core/report";
import type { Report } from "../../core/report";
import type { Project } from "../project";

export const PROJECT_FILE = "name: trial\nruntime: { name: nodejs, options: { typescript: false } }";
/** The sandbox has no cloud to give a load balancer its address. */
export const SETTINGS = 'rules: [{ match: { kind: "Service" }, wait: false }], timeout: 120';

/** Runs one step and prints its time, with whatever text it returns. */
export async function step(name: string, work: () => Promise<string | void>): Promise<void> {
  const start = Date.now();
  const result = await work();
  console.log(`ok  ${name}${result ? `: ${result}` : ""} (${((Date.now() - start) / 1000).toFixed(1)} s)`);
}

export async function reportOf(project: Project, command: "preview" | "drift"): Promise<Report> {
  const { stdout, output } = await project.attempt("kubesteady", [command, "--format=json"]);
  if (!stdout) throw new UserError(output);
  const report = JSON.parse(stdout) as Report;
  if (report.error) throw new UserError(renderText(report) + report.error);
  return report;
}

export async function expectEmpty(
  project: Project,
  command: "preview" | "drift",
  counts: (plan: ObjectPlan) => boolean = isNoteworthy,
): Promise<void> {
  const report = await reportOf(project, command);
  if (report.objects.some(counts) || report.resources.length > 0) throw new UserError(renderText(report));
}

export async function destroy(project: Project): Promise<void> {
  await project.run("pulumi", "destroy", "--yes", "--skip-preview");
}
