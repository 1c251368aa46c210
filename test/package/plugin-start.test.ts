// What the plugin says when it cannot start.
import * as fs from "node:fs";
import * as path from "node:path";
import { Project } from "../../dist/sandbox/project";
import { folderWith } from "../support/files";
import { js, ROOT } from "../support/project";

const SCRIPT = "plugin/pulumi-resource-kubesteady";
const failsWith = (text) => ({ code: 1, stdout: "", stderr: expect.stringMatching(new RegExp(`^[^\n]*${text}\n$`)) });

test("without Node, it says where to get it", async () => {
  const project = new Project(folderWith(), { PATH: folderWith() });
  expect(await project.attempt(path.join(ROOT, SCRIPT), [])).toMatchObject(
    failsWith("node is not on PATH.*npm install"),
  );
});

test.each([
  ["missing", {}, "is not installed .* npm install @pulumi/pulumi@3.248"],
  [
    "too old",
    { "node_modules/@pulumi/pulumi/package.json": js({ version: "3.99.0" }) },
    "3.99.0 is installed. Run: npm install @pulumi/pulumi@3.248",
  ],
])("when @pulumi/pulumi is %s, it says what to run", async (_, files, message) => {
  const project = new Project(folderWith(files), { ...process.env });
  for (const file of [SCRIPT, "package.json", "dist/plugin", "dist/core/model"])
    fs.cpSync(path.join(ROOT, file), path.join(project.folder, file), { recursive: true });
  expect(await project.attempt(path.join(project.folder, SCRIPT), [])).toMatchObject(failsWith(message));
});
