import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import { readFiles } from "../../../core/sources/files";
import { folderWith } from "../../support/files";
import { configMap } from "../../support/manifests";

const read = (...entries) => readFiles(entries, () => undefined).map(({ manifest }) => manifest);
const fileWith = (content, name = "a.yaml") => path.join(folderWith({ [name]: content }), name);
const names = (...entries) => read(...entries).map(({ metadata }) => metadata.name);

test("a file past the size limit is refused before it is read", () => {
  const file = fileWith("");
  fs.truncateSync(file, 65 * 2 ** 20);
  expect(() => read(file)).toThrow("larger than 64 MiB");
});

test("a folder means the files directly in it, and a glob all that it matches", () => {
  const files = ["a.yaml", "b.json", "c.yml", "sub/d.yaml", "sub/deep/e.yaml", ".hidden/f.yaml"];
  const folder = folderWith({
    ...Object.fromEntries(files.map((name) => [name, configMap(path.parse(name).name)])),
    "README.md": "text",
  });
  fs.symlinkSync(folder, path.join(folder, "sub/loop"));
  const warnings = [];
  const found = (...entries) =>
    readFiles(
      entries.map((entry) => entry.replace(/^!?/, `$&${folder}/`)),
      (text) => warnings.push(text),
    )
      .map(({ manifest }) => manifest.metadata.name)
      .join("");
  expect([found(""), warnings]).toEqual(["abc", [expect.stringContaining("sub is not read")]]);
  expect([found("**"), found("**/*.yaml"), found("{a,c}.y*ml", "a.yaml"), found("**/*.yaml", "!sub/deep/**")]).toEqual([
    "abcde",
    "ade",
    "ac",
    "ad",
  ]);
});

test("a glob follows links to folders, in the order of a walk, and enters node_modules only when told to", () => {
  const folder = folderWith({
    "k8s/a/z.yaml": configMap("first"),
    "k8s/a.yaml": configMap("second"),
    "k8s/node_modules/pkg/x.yaml": configMap("package"),
    "shared/deep/x.yaml": configMap("linked"),
  });
  fs.symlinkSync("../shared", `${folder}/k8s/b`);
  expect(names(`${folder}/k8s/**`)).toEqual(["first", "second", "linked"]);
  expect(names(`${folder}/k8s/b/**/*.yaml`)).toEqual(["linked"]);
  expect(names(`${folder}/k8s/node_modules/*/*.yaml`)).toEqual(["package"]);
});

test.each([
  ["b.yaml", "*.yaml"],
  ["b.yaml", ""],
  ["b.yaml", "{a,b}.yaml"],
  ["shared", "**"],
  ["shared", "**/*.yaml"],
])("the dangling link %s is an error under the pattern %j, unless it is left out", (link, pattern) => {
  const folder = folderWith({ "a.yaml": configMap("a") });
  fs.symlinkSync("gone", `${folder}/${link}`);
  expect(() => read(`${folder}/${pattern}`)).toThrow(`${link} is a link to gone, which is not there`);
  expect(names(`${folder}/${pattern}`, `!${folder}/${link}`)).toEqual(["a"]);
});

test.each(["pipe.yaml", "*.yaml", ""])("a pipe is refused without being read, given as %j", (pattern) => {
  const folder = folderWith({ "a.yaml": configMap("a") });
  execFileSync("mkfifo", [`${folder}/pipe.yaml`]);
  expect(() => read(`${folder}/${pattern}`)).toThrow("pipe.yaml is not a regular file");
});

test("a replacement character that the file really holds is kept", () => {
  const manifest = configMap("a", { text: "\uFFFD" });
  expect(read(fileWith(manifest))).toEqual([manifest]);
});
