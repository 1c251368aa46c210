// A loopback server for the parts of GitHub's and GitLab's REST APIs that comments use, as their docs describe them.
import { once } from "node:events";
import * as http from "node:http";
import { text } from "node:stream/consumers";
import { folderWith } from "./files";

const open = [];
afterEach(() => open.splice(0).forEach((server) => server.close().closeAllConnections()));

export async function startForge(kind = "github") {
  const github = kind === "github";
  const base = github ? "/api/v3/repos/acme/shop" : "/api/v4/projects/42/merge_requests/7";
  const comment = (body, name) => {
    const author = github
      ? { user: { login: name, type: name.endsWith("[bot]") ? "Bot" : "User" } }
      : { author: { username: name } };
    forge.comments.push({ id: forge.comments.length + 1, body, ...author });
    return forge.comments.at(-1);
  };
  const forge = {
    comments: [],
    requests: [],
    /** The pull request's newest commit. */
    head: "a".repeat(40),
    /** Whose the token is. */
    user: github ? "github-actions[bot]" : "project_42_bot",
    /** May answer in the server's place, before or after `act` does what was asked. */
    fault: undefined,
    comment,
    env: (commit = forge.head, run = "100") =>
      github
        ? {
            GITHUB_TOKEN: "token",
            GITHUB_REPOSITORY: "acme/shop",
            GITHUB_API_URL: `${address}/api/v3`,
            GITHUB_SERVER_URL: "https://github.example.com",
            GITHUB_RUN_ID: run,
            GITHUB_EVENT_PATH: `${folderWith({ event: { pull_request: { number: 7, head: { sha: commit } } } })}/event`,
          }
        : {
            GITLAB_CI: "true",
            GITLAB_TOKEN: "token",
            CI_API_V4_URL: `${address}/api/v4`,
            CI_PROJECT_ID: "42",
            CI_MERGE_REQUEST_IID: "7",
            CI_COMMIT_SHA: commit,
            CI_PIPELINE_ID: run,
          },
  };

  function act({ method, headers }, url, body) {
    const route = `${method} ${url.pathname.replace(base, "")}`;
    if (headers[github ? "authorization" : "private-token"] !== (github ? "Bearer token" : "token"))
      return [401, { message: "Bad credentials" }];
    if (route.endsWith("/user"))
      return forge.user.endsWith("[bot]")
        ? [403, { message: "Resource not accessible by integration" }]
        : [200, { login: forge.user, username: forge.user }];
    if (route === (github ? "GET /pulls/7" : "GET "))
      return forge.head ? [200, github ? { head: { sha: forge.head } } : { sha: forge.head }] : [404, {}];
    if (body?.length > (github ? 65_536 : 1_000_000)) return [422, { message: "Body is too long" }];
    const list = github ? "/issues/7/comments" : "/notes";
    if (route === `POST ${list}`) return [201, comment(body, forge.user)];
    if (route === `GET ${list}`) {
      const [page, size] = [
        Number(url.searchParams.get("page") ?? 1),
        Math.min(Number(url.searchParams.get("per_page") ?? 20), 100),
      ];
      const more = page * size < forge.comments.length;
      const links = !more ? {} : github ? { link: `<${url}>; rel="next"` } : { "x-next-page": `${page + 1}` };
      return [
        200,
        (github ? forge.comments : forge.comments.toReversed()).slice((page - 1) * size, page * size),
        links,
      ];
    }
    const edited = forge.comments.find(
      ({ id }) => route === (github ? `PATCH /issues/comments/${id}` : `PUT /notes/${id}`),
    );
    return edited ? [200, Object.assign(edited, { body })] : [404, { message: "Not Found" }];
  }

  const server = http.createServer(async (request, response) => {
    const { body } = JSON.parse((await text(request)) || "{}");
    const perform = () => act(request, new URL(request.url, address), body);
    forge.requests.push(`${request.method} ${request.url}`);
    const [code, value, headers] = forge.fault?.(request, perform) ?? perform();
    response.writeHead(code, { "content-type": "application/json", ...headers }).end(JSON.stringify(value));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  open.push(server);
  const address = `http://127.0.0.1:${server.address().port}`;
  return forge;
}
