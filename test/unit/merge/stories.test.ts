import * as fs from "node:fs";
import { BUILTIN_STORIES } from "./stories/builtin-kinds";
import { CUSTOM_STORIES, WIDGET_CRD } from "./stories/custom-resources";
import { play, RECORDING } from "./stories/story";

const lines = fs.readFileSync(RECORDING, "utf8").trim().split("\n");
const recorded = new Map(lines.map((line) => JSON.parse(line)).map(({ title, objects }) => [title, objects]));

function replay(story, openApi = undefined) {
  if (!recorded.has(story.title)) throw new Error("Record this story: RECORD=1 npx jest test/cluster/merge/stories");
  const objects = [...recorded.get(story.title)];
  return play(story, objects[0].metadata.namespace, () => objects.shift(), openApi);
}

describe("built-in kinds", () => {
  test.each(BUILTIN_STORIES.map((story) => [story.title, story]))("%s", (_title, story) => replay(story));
});

describe("custom resources", () => {
  const openApi = { schema: WIDGET_CRD.spec.versions[0].schema.openAPIV3Schema, scalable: false };
  test.each(CUSTOM_STORIES.map((story) => [story.title, story]))("%s", (_title, story) => replay(story, openApi));
});
