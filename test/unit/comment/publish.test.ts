import { currentJob } from "../../../cli/comment/ci";
import { publish } from "../../../cli/comment/publish";
import { startForge } from "../../support/forge";
import { changing, report } from "../../support/reports";

describe.each(["github", "gitlab"])("%s", (kind) => {
  const post = (forge, plan = report(), { mode = "always", env = forge.env(), pr = undefined } = {}) =>
    publish(plan, currentJob(env, pr), mode);

  test("each stack edits its own comment, on page 3, and no one else's", async () => {
    const forge = await startForge(kind);
    const chat = () => Array.from({ length: 210 }, () => forge.comment("chat", "person"));
    chat();
    const stacks = [{ stack: "dev2" }, { project: "other" }, {}];
    for (const stack of stacks) await post(forge, report(undefined, stack));
    const ours = forge.comments.at(-1);
    forge.comment(`> ${ours.body.replaceAll("\n", "\n> ")}`, "person");
    forge.comments[0].body = ours.body;
    chat();
    const before = structuredClone(forge.comments);
    await post(forge, report([changing("a", "newer")]));
    expect(forge.comments.filter(({ body }, index) => body !== before[index]?.body)).toEqual([ours]);
    if (kind === "github") expect(forge.requests).not.toContain("GET /api/v3/user");
  });

  test("a personal token finds its own comment", async () => {
    const forge = Object.assign(await startForge(kind), { user: "deployer" });
    expect([await post(forge), await post(forge), forge.comments.length]).toEqual([
      expect.stringContaining("posted"),
      expect.stringContaining("updated"),
      1,
    ]);
  });

  test.each(["can", "cannot"])(
    "a slow job for an older commit leaves the newer plan, when the token %s read the pull request",
    async (access) => {
      const forge = await startForge(kind);
      const [old, fresh] = [forge.env("a".repeat(40), "100"), forge.env("b".repeat(40), "101")];
      forge.head = access === "can" ? "b".repeat(40) : undefined;
      await post(forge, report([changing("a", "newer")]), { env: fresh });
      expect(await post(forge, report([changing("a", "older")]), { env: old })).toContain("newer commit");
      expect(forge.comments).toEqual([expect.objectContaining({ body: expect.stringContaining('"newer"') })]);
    },
  );

  test("--comment=changes opens nothing for an empty plan, and updates what is there", async () => {
    const forge = await startForge(kind);
    await post(forge, report([]), { mode: "changes" });
    expect(forge.comments).toEqual([]);
    await post(forge, report(), { mode: "changes" });
    await post(forge, report([]), { mode: "changes" });
    expect(forge.comments).toEqual([expect.objectContaining({ body: expect.stringContaining("No changes.") })]);
  });

  test("rate limits are waited out, and a post whose answer is lost is not made twice", async () => {
    const forge = await startForge(kind);
    const faults = [
      () => [429, {}, { "retry-after": "0" }],
      () => [403, { message: "API rate limit exceeded" }, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "1" }],
      (act) => act() && [502, {}],
    ];
    forge.fault = ({ method }, act) => (method === "POST" ? faults.shift()?.(act) : undefined);
    await post(forge);
    expect([faults, forge.comments.length]).toEqual([[], 1]);
  });

  test("--pr overrides the number, and what is missing is named", async () => {
    const forge = await startForge(kind);
    await expect(post(forge, report(), { pr: 8 })).rejects.toThrow(/\/8\/.* 404/);
    await expect(
      post(forge, report(), { env: { ...forge.env(), GITHUB_TOKEN: "", GITLAB_TOKEN: "" } }),
    ).rejects.toThrow("_TOKEN is not set");
    await expect(
      post(forge, report(), { env: { ...forge.env(), GITHUB_EVENT_PATH: "", CI_MERGE_REQUEST_IID: "" } }),
    ).rejects.toThrow("--pr");
  });
});
