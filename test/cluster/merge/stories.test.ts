// Plays the planner's stories on the API server. With RECORD=1 it also writes the recording that the unit tests replay.
import * as fs from "node:fs";
import { Cluster } from "../../../core/kube/cluster";
import { openApiOf } from "../../../core/kube/openapi";
import { refOf } from "../../../core/model/object";
import { cluster, eventually, Space } from "../../support/cluster";
import { BUILTIN_STORIES } from "../../unit/merge/stories/builtin-kinds";
import { CUSTOM_STORIES, widget, WIDGET_CRD } from "../../unit/merge/stories/custom-resources";
import { play, RECORDING } from "../../unit/merge/stories/story";

const recording = [];
let space, openApi;

beforeAll(async () => {
  space = await Space.create();
  await cluster.apply(WIDGET_CRD, false);
  await eventually(async () =>
    expect((openApi = await openApiOf(new Cluster(cluster.client), widget({})))).toBeDefined(),
  );
});

afterAll(() => {
  if (process.env.RECORD) fs.writeFileSync(RECORDING, recording.map((story) => `${JSON.stringify(story)}\n`).join(""));
});

/** Controllers write status at their own pace, and no story depends on it. */
function withoutStatus({ status, metadata, ...rest }) {
  const managedFields = (metadata.managedFields ?? []).filter(({ subresource }) => subresource !== "status");
  const { "deployment.kubernetes.io/revision": revision, ...annotations } = metadata.annotations ?? {};
  return { ...rest, metadata: { ...metadata, annotations, managedFields } };
}

test.each([...BUILTIN_STORIES, ...CUSTOM_STORIES].map((story) => [story.title, story]))("%s", async (title, story) => {
  const objects = [];
  recording.push({ title, objects });
  function carryOut({ manager, create, patch }, write) {
    if (create) return space.create(create, manager);
    if (patch) return space.patch(patch, manager, objects.at(-1));
    return write.patch ? cluster.patch(refOf(write.live), write.patch, false) : cluster.apply(write.body, false);
  }
  async function server(step, write) {
    objects.push(withoutStatus(await carryOut(step, write)));
    return objects.at(-1);
  }
  try {
    await play(story, space.name, server, CUSTOM_STORIES.includes(story) ? openApi : undefined);
  } finally {
    await space.delete(objects[0]);
  }
});
