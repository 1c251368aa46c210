// `npm run sandbox`: a shell whose kubectl and pulumi use a throwaway cluster.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { inSandbox } from "./sandbox";

inSandbox(["helm", "kustomize"], async ({ env }) => {
  console.error("kubectl, pulumi, helm and kustomize now use a throwaway cluster. Exit this shell to stop it.");
  await once(spawn(process.env.SHELL ?? "sh", { env, stdio: "inherit" }), "exit");
});
