// `npm run sandbox`: a shell whose kubectl and pulumi use a throwaway cluster.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { inSandbox } from "./sandbox";

inSandbox(["helm", "kustomize", "actionlint"], async ({ env, folder }) => {
  console.error("kubectl, pulumi, helm and kustomize now use a throwaway cluster. Exit this shell to stop it.");
  await once(
    spawn(process.env.SHELL ?? "sh", { env: { ...env, KUBESTEADY_SANDBOX: folder }, stdio: "inherit" }),
    "exit",
  );
});
