import { execFileSync } from "node:child_process";
import { readCheckout } from "../../../cli/comment/checkout";
import { currentJob, originOf } from "../../../cli/comment/ci";
import { publish } from "../../../cli/comment/publish";
import { folderWith } from "../../support/files";
import { startForge } from "../../support/forge";
import { report } from "../../support/reports";

const withEvent = (event, env = {}) => ({ GITHUB_EVENT_PATH: `${folderWith({ event })}/event`, ...env });

describe("the commit that was previewed", () => {
  const folder = folderWith({});
  const git = (line) =>
    execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...line.split(" ")], {
      cwd: folder,
      encoding: "utf8",
    }).trim();
  git("init -q");
  const tree = git("write-tree");
  const base = git(`commit-tree ${tree} -m base`);
  const head = git(`commit-tree ${tree} -m head -p ${base}`);
  const merge = git(`commit-tree ${tree} -m merge -p ${base} -p ${head}`);
  const later = git(`commit-tree ${tree} -m later -p ${head}`);
  const checkOut = (commit) => git(`update-ref --no-deref HEAD ${commit}`) || readCheckout(folder);
  const event = { pull_request: { number: 7, head: { sha: head } } };

  test("is the pull request's when that or its merge is checked out, and is named otherwise", () => {
    expect(
      [head, merge, base, later].map((commit) => originOf(currentJob(withEvent(event), undefined, checkOut(commit)))),
    ).toEqual([
      { commit: head },
      { commit: head },
      { commit: base, notPreviewed: head },
      { commit: later, notPreviewed: head },
    ]);
  });

  test("is the base under pull_request_target, where there is no git repository to ask", () => {
    const env = withEvent(event, { GITHUB_EVENT_NAME: "pull_request_target", GITHUB_SHA: base });
    expect(originOf(currentJob(env, undefined, readCheckout(folderWith({}))))).toEqual({
      commit: base,
      notPreviewed: head,
    });
  });

  test.each([
    ["the pull request's event", event],
    ["a comment's event, which names no commit", { issue: { number: 7 } }],
  ])("stands in the comment with a warning, after %s", async (_event, payload) => {
    const forge = Object.assign(await startForge(), { head });
    await publish(report(), currentJob({ ...forge.env(), ...withEvent(payload) }, undefined, checkOut(base)), "always");
    const [previewed, wanted] = [base, head].map((commit) => commit.slice(0, 12));
    expect(forge.comments[0].body).toMatch(
      new RegExp(`not the plan of the pull request.*${previewed}.*${wanted}[^]*commit <code>${previewed}`),
    );
  });
});

test("a job's log counts as public unless the repository is known not to be", () => {
  const environments = [
    [{}, false],
    [withEvent({ repository: { private: true } }), false],
    [withEvent({ repository: { private: false } }), true],
    [{ GITHUB_ACTIONS: "true" }, true],
    [{ GITLAB_CI: "true", CI_PROJECT_VISIBILITY: "private" }, false],
    [{ GITLAB_CI: "true", CI_PROJECT_VISIBILITY: "public" }, true],
  ];
  expect(environments.map(([env]) => [env, currentJob(env).publicLog])).toEqual(environments);
});
