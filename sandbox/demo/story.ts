// `npm start`: the root stack on a real control plane. Every figure shown is read from the cluster.
import { styleText } from "node:util";
import { UserError } from "../../core/model";
import { usesColour } from "../../core/report";
import { Project } from "../project";
import { inSandbox } from "../sandbox";
import { ROOT } from "../tools";

function heading(text: string): void {
  console.log(`\n${usesColour(process.stdout) ? styleText("bold", text) : text}`);
}

function show(text: string): void {
  for (const line of text.split("\n").filter(Boolean)) console.log(`   ${line}`);
}

console.log("Starting etcd, kube-apiserver and kube-controller-manager on 127.0.0.1...");
inSandbox([], async ({ env }) => {
  const project = new Project(ROOT, { ...env, GITHUB_STEP_SUMMARY: "" });
  const kubectl = (...args: string[]) => project.run("kubectl", ...args);
  const kubesteady = async (...args: string[]) => {
    const { code, stdout, output } = await project.attempt("kubesteady", [...args, "--stack=demo"]);
    if (code === 1) throw new UserError(output);
    return stdout;
  };
  const stamp = (key: string) =>
    kubectl(
      "patch",
      "deployment/web",
      "--field-manager=some-controller",
      "--patch",
      JSON.stringify({ spec: { template: { metadata: { annotations: { [key]: "1" } } } } }),
    );
  const revision = async (expected: number, meaning: string) => {
    await kubectl("rollout", "status", "deployment/web");
    const found = await kubectl(
      "get",
      "deployment/web",
      String.raw`--output=jsonpath={.metadata.annotations.deployment\.kubernetes\.io/revision}`,
    );
    if (Number(found) !== expected)
      throw new UserError(`The cluster is at revision ${found}, and should be at ${expected}.`);
    show(`cluster: revision ${found}, ${meaning}`);
  };

  heading(String.raw`1. pulumi up, with undeclared: remove and ignoreAnnotations: ['^example\.com/stamp$']`);
  await project.run("pulumi", "stack", "init", "demo");
  await project.up();
  await revision(1, "web is deployed");

  heading("2. Someone runs kubectl rollout restart, and a controller stamps example.com/stamp");
  await kubectl("rollout", "restart", "deployment/web");
  await revision(2, "after the restart");
  await stamp("example.com/stamp");
  await revision(3, "after the stamp");

  heading("3. kubesteady preview is empty, and pulumi up restarts nothing");
  show(await kubesteady("preview"));
  await project.up();
  await revision(3, "unchanged");

  heading("4. An unlisted stamp and a hand edit: kubesteady drift says who did it");
  await stamp("debug");
  await kubectl("patch", "deployment/web", "--field-manager=kubectl-edit", "--patch", '{"spec":{"replicas":5}}');
  show(await kubesteady("drift"));
  await revision(4, "after the unlisted stamp");

  heading("5. The image changes in the program: the pull request comment, from kubesteady preview");
  project.env.DEMO_IMAGE = "nginx:1.28";
  const comment = await kubesteady("preview", "--format=markdown");
  // The folds and tags are for a browser.
  const [visible = ""] = comment.split("<details><summary>Kept");
  show(
    visible
      .replace(/^(### .*?)<\/code>/m, "$1:")
      .replace(/<details>.*|<\/details>|```\w*|<\/?code>|\*\*/g, "")
      .replace(/&#(\d+);/g, (_match, code: string) => String.fromCodePoint(Number(code))),
  );
  await project.up();
  await revision(5, "one rollout for all of it");
  const kept = await kubectl("get", "deployment/web", "--output=jsonpath={.spec.template.metadata.annotations}");
  show(`cluster: the template still has ${Object.keys(JSON.parse(kept) as object).join(" and ")}`);

  heading("6. A bad image, with onFailure: rollback");
  const pods = () => kubectl("get", "pods", "--field-selector=status.phase=Running", "--output=name");
  const running = await pods();
  project.env.DEMO_IMAGE = "nginx:broken";
  const { output } = await project.attempt("pulumi", ["up", "--yes", "--skip-preview"]);
  show(/Deployment \S+: failed[^]*?is ready\./.exec(output)?.[0].replace(/^ +/gm, "") ?? output);
  await revision(7, "which is revision 5 again");
  if ((await pods()) !== running) throw new UserError("The rollback has restarted pods.");
  show("cluster: the same pods are running");
});
