import * as path from "node:path";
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

test.each([
  [{ kubeconfig: "users:\n- token: hunter2\n  bad: [" }, /not valid YAML at line/],
  [{ kubeconfig: "./no/such/file" }, /\.\/no\/such\/file does not exist/],
  [{ kubeconfig: "hunter2" }, /The kubeconfig does not exist/],
  [{ kubeconfig: "{}" }, /No cluster is selected/],
])("%j gets an error that holds no token", (access, message) => {
  expect(() => loadConnection(access)).toThrow(message);
  expect(() => loadConnection(access)).not.toThrow("hunter2");
});

test("a context that is missing is named, with those of every file", () => {
  const folder = folderWith({
    first: { contexts: [{ name: "one" }] },
    second: { contexts: [{ name: "one" }, { name: "two" }] },
  });
  const env = { KUBECONFIG: [`${folder}/first`, `${folder}/second`].join(path.delimiter) };
  expect(() => loadConnection({ context: "three" }, env)).toThrow(
    'no context "three". Set kubesteady:context to one of: one, two',
  );
});
