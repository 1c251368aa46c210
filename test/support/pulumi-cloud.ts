// As much of Pulumi Cloud's API as the CLI needs for a stack's life, on loopback. It follows the CLI's client
// (pkg/backend/httpstate in pulumi/pulumi), and has not been compared with the real service.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import * as http from "node:http";
import * as path from "node:path";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";

/** A file backend calls its one organization this, so a stack can have the same full name on both. */
const ORGANIZATION = "organization";

class Refusal extends Error {
  constructor(
    readonly code,
    message,
  ) {
    super(message);
  }
}

/** ESC wraps every value. */
const escValue = (value) => ({
  value: typeof value === "object" ? mapValues(value, escValue) : value,
  trace: { def: {} },
});
const mapValues = (object, map) => Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value)]));

export class PulumiCloud {
  url = "";
  /** Who had secrets shown, and by which command. */
  readonly auditLog = [];
  /** The values of every ESC environment. */
  environment = {};
  private readonly stacks = new Map();
  private readonly server = http.createServer((request, response) => void this.answer(request, response));

  static async start() {
    const cloud = new PulumiCloud();
    await once(cloud.server.listen(0, "127.0.0.1"), "listening");
    cloud.url = `http://127.0.0.1:${cloud.server.address().port}`;
    return cloud;
  }

  stop() {
    this.server.close().closeAllConnections();
  }

  /** The variables of a user who is logged in. The token is the user's name. */
  login(user) {
    const home = fs.mkdtempSync(path.join(process.env.SANDBOX, `${user}-`));
    const { url } = this;
    const credentials = { current: url, accessTokens: { [url]: user }, accounts: { [url]: { accessToken: user } } };
    fs.writeFileSync(path.join(home, "credentials.json"), JSON.stringify(credentials));
    return { PULUMI_HOME: home, PULUMI_BACKEND_URL: url, PULUMI_API: url, PULUMI_CONSOLE_DOMAIN: new URL(url).host };
  }

  private async answer(request, response) {
    const bytes = await buffer(request);
    const text = (request.headers["content-encoding"] === "gzip" ? gunzipSync(bytes) : bytes).toString();
    const user = request.headers.authorization?.split(" ")[1];
    const steps = new URL(request.url, this.url).pathname.split("/").slice(2);
    try {
      response.end(JSON.stringify(this.route(user, request.method, steps, () => JSON.parse(text)) ?? {}));
    } catch ({ code = 500, message }) {
      response.writeHead(code).end(JSON.stringify({ code, message }));
    }
  }

  private route(user, method, steps, body) {
    const route = steps.join("/");
    if (route === "user") return { githubLogin: user, organizations: [{ githubLogin: ORGANIZATION }] };
    if (route === "user/organizations/default") return { gitHubLogin: ORGANIZATION };
    if (route === "capabilities") return { capabilities: [] };
    if (steps[1] === "environments") return { id: "opened", properties: mapValues(this.environment, escValue) };
    if (steps[0] !== "stacks") throw new Refusal(404, `${route} is not served`);

    const [, orgName, projectName, stackName, ...rest] = steps;
    if (!stackName) {
      if (method === "POST") this.stacks.set(`${projectName}/${body().stackName}`, { version: 0, activeUpdate: "" });
      return undefined;
    }
    const stack = this.stacks.get(`${projectName}/${stackName}`);
    if (!stack) throw new Refusal(404, "no such stack");
    if (rest.length > 0) return this.onStack(stack, user, rest, body);
    return { orgName, projectName, stackName, version: stack.version, activeUpdate: stack.activeUpdate };
  }

  private onStack(stack, user, [action, id, step], body) {
    if (action === "export") return { version: 3, deployment: stack.deployment ?? {} };
    if (action === "decrypt") return void this.auditLog.push({ user, ...body() });
    if (!["preview", "update", "refresh", "destroy"].includes(action))
      throw new Refusal(404, `${action} is not served`);

    if (!id) {
      const updateID = randomUUID();
      if (action === "preview" || body().options.dryRun) return { updateID };
      if (stack.activeUpdate) throw new Refusal(409, "Another update is currently in progress.");
      stack.activeUpdate = updateID;
      return { updateID };
    }
    if (step === "checkpoint") stack.deployment = body().deployment;
    if (["complete", "cancel"].includes(step) && stack.activeUpdate === id) stack.activeUpdate = "";
    return { version: step ? stack.version : ++stack.version, token: user };
  }
}
