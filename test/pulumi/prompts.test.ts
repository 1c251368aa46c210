// A credential plugin that waits for a person to act on what it printed.
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { adminConfig, configFor, folderWith } from "../support/cluster";
import { configMap } from "../support/manifests";
import { js, newProject, ROOT } from "../support/project";

test.each([
  ["pulumi preview", "pulumi", ["preview"]],
  ["kubesteady preview", process.execPath, [`${ROOT}/dist/cli/main.js`, "preview"]],
])("%s shows a plugin's prompt while the plugin waits", async (_title, command, args) => {
  const { project, program } = await newProject();
  program(`new KubeObject("c", { manifest: ${js(configMap("c"))} });`);
  const answered = `${folderWith()}/answered`;
  const script = `printf 'Enter the code ABCD' >&2
    for i in $(seq 200); do [ -e ${answered} ] && exec echo '${js({ status: adminConfig().users[0].user })}'; sleep 0.1; done
    exit 1`;
  project.write({ kubeconfig: configFor({ exec: { command: "sh", args: ["-c", script] } }) });

  const env = { ...process.env, KUBECONFIG: `${project.folder}/kubeconfig` };
  const child = spawn(command, args, { cwd: project.folder, env });
  for (const stream of [child.stdout, child.stderr])
    stream.on("data", (data) => data.includes("Enter the code ABCD") && fs.writeFileSync(answered, ""));
  expect((await once(child, "close"))[0]).toBe(0);
});
