import { folderWith } from "../../support/cluster";
import { configMap } from "../../support/manifests";
import { deployed } from "../../support/stack";

test("a source that comes up empty never prunes the set", async () => {
  const { space, stack } = await deployed([configMap("c")]);
  for (const source of [
    { files: `${folderWith()}/*.yaml` },
    { files: folderWith() },
    { files: [] },
    { yaml: "" },
    { yaml: undefined },
    { file: "a.yaml" },
  ]) {
    stack.program.app = source;
    await expect(stack.up()).rejects.toThrow(
      /matches no manifest file|holds no objects|has no source|Did you mean files/,
    );
  }
  expect(await space.get(configMap("c"))).toBeDefined();
});
