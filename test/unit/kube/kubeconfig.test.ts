import { loadConnection } from "../../../core/kube/kubeconfig";
import { folderWith } from "../../support/files";

const CLEAN = `current-context: 2024-01-01
contexts:
- name: 2024-01-01
  context: { cluster: c, user: u, namespace: 2024-02-02 }
clusters:
- name: c
  cluster: { server: "https://127.0.0.1:6443" }
users:
- name: u
  user: { token: t }
`;

test.each([
  ["a byte order mark and CRLF", `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`],
  ["UTF-16, as PowerShell redirects it", Buffer.from(`\uFEFF${CLEAN}`, "utf16le")],
  ["document markers", `---\n${CLEAN}---\n`],
  ["empty fields", CLEAN.replace("token: t", 'token: t, as: "", exec: null')],
])("a file with %s reads like a clean one", (_title, config) => {
  const { cluster, user, namespace } = loadConnection({ kubeconfig: `${folderWith({ config })}/config` });
  expect([cluster, user, namespace]).toEqual([{ server: "https://127.0.0.1:6443" }, { token: "t" }, "2024-02-02"]);
});
