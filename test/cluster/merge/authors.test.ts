import { configMap } from "../../support/manifests";
import { deployed } from "../../support/stack";

describe("who changed it", () => {
  test.each(["no", "a stale"])(
    "an edit is named with manager and time, with %s last-applied annotation",
    async (annotation) => {
      const { space, stack } = await deployed([], { adopt: true });
      if (annotation !== "no") await space.kubectl("apply -f -", configMap("c", { a: "stale" }));
      await stack.declare(configMap("c", { a: "1" })).up();
      await space.patch({ data: { a: "2", b: "3" } }, "kubectl-edit", configMap("c"));
      const author = { manager: "kubectl-edit", time: expect.stringMatching(/^\d{4}-/) };
      expect(await stack.drift()).toMatchObject([
        {
          changes: [{ path: "data.a", before: "2", after: "1", ...author }],
          kept: expect.arrayContaining([expect.objectContaining({ path: "data.b", value: "3", ...author })]),
        },
      ]);
    },
  );

  test("the manager that changed a field is named, not one that agrees with it; no time is made up", async () => {
    const { space, stack } = await deployed([configMap("c", { a: "1" })]);
    await space.apply(configMap("c", { a: "1" }), "co-owner");
    await space.patch({ data: { a: "2" } }, "changer", configMap("c"));
    const { metadata } = await space.apply(configMap("c", { a: "2" }), "agrees");
    const index = metadata.managedFields.findIndex(({ manager }) => manager === "changer");
    await space.patch(
      [
        { op: "remove", path: `/metadata/managedFields/${index}/time` },
        { op: "add", path: "/data/more", value: "1" },
      ],
      "tidy",
      configMap("c"),
    );
    const [{ changes }] = await stack.drift();
    expect([changes[0].manager, changes[0].time]).toEqual(["changer", undefined]);
  });
});
