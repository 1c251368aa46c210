// Plants a secret by each way in, and looks for it in each way out.
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import * as path from "node:path";
import { chartWith, secretWith } from "../support/charts";
import { adminConfig, eventually } from "../support/cluster";
import { leaksIn, leaksUnder } from "../support/leaks";
import { configMap, envOf, job, secret, service, web } from "../support/manifests";
import { FAILED, js, newProject, ROOT } from "../support/project";
import { proxied } from "../support/proxy";

const GIVEN = {
  whole: "correct-horse-battery",
  partial: "Zk4qT8vLw2Xp",
  key: "tenant-f81d4fae7dec",
  data: "swordfishtrombone",
  chartValue: "mellonfriend",
  moved: "moved-u7Hq2Lx9",
  rotated: "rotated-p3Wd8Kc5",
  patched: "patched-J5nB1sYe",
};

/** Secrets too, and at the same time the most ordinary of values. */
const COMMON = { enabled: "true", port: "80", user: "admin", database: "postgres", region: "us-east-1" };

const base64 = (text) => Buffer.from(text).toString("base64");

const chart = chartWith({
  "secret.yaml": secretWith({ generated: "{{ randAlphaNum 24 }}" }, "chart"),
  "config.yaml": configMap("chart", {
    url: "amqp://shop:{{ .Values.password }}@queue:5672/orders",
    found: '{{ dig "data" "token" "" (lookup "v1" "Secret" .Release.Namespace "foreign") | b64dec }}',
    color: "{{ .Values.color }}",
  }),
});

// The program has its secrets from the environment, so that its own folder can be searched too.
const source = ({ moved = false, color = "red", failing = false }) => `
const { Patch } = require("kubesteady");
const given = JSON.parse(process.env.GIVEN);
const hidden = (name) => pulumi.secret(given[name]);
const web = ${js(web({ image: "postgres:16", env: envOf("DEBUG=true", "PORT=80", "ROLE=admin", "REGION=us-east-1", `COLOR=${color}`) }))};
web.spec.template.spec.containers[0].env.push(
  { name: "WHOLE", value: hidden("whole") },
  { name: "URL", value: pulumi.interpolate\`postgres://shop:\${hidden("partial")}@db:5432/shop\` },
  ${moved ? "" : '{ name: "PASSWORD", value: hidden("moved") },'}
);
const app = new Manifests("app", {
  objects: [
    web,
    { ...${js(configMap("tenants"))}, data: pulumi.secret({ [given.key]: "on" }) },
    ${failing ? js(job({ image: "crash:1", spec: { backoffLimit: 0 } })) : ""}
  ],
  helm: { chart: ${js(chart)}, values: { password: hidden("chartValue"), color: "${color}" } },
  onFailure: process.env.ON_FAILURE,
});
const front = new KubeObject("front", { manifest: ${js(service())} }, { dependsOn: app });
const patch = new Patch("note", {
  manifest: { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web", annotations: { note: "plain" } } },
}, { dependsOn: app });
new Patch("extra", { manifest: { ...${js(configMap("theirs"))}, data: { extra: hidden("patched") } } }, { dependsOn: app });
const data = { ...${js(COMMON)}, data: given.data, password: ${moved ? "given.rotated" : '"unset"'} };
new KubeObject("vault", { manifest: { ...${js(secret("vault", {}))}, stringData: data } }, { dependsOn: front });

exports.address = front.spec.clusterIP;
exports.name = patch.metadata.name;
exports.patchedSpec = patch.spec;
exports.read = getObject({ apiVersion: "apps/v1", kind: "Deployment", name: "web" }, { dependsOn: app });
`;

test("no secret leaves by any way, through success, failure, rollback and signals, and plain values stay readable", async () => {
  const { space, project, program, stored } = await newProject({ "kubesteady:ignoreAnnotations": ["ignored"] });
  const proxy = await proxied();
  const planted = { ...GIVEN, lookedUp: "foreign-R9tM4aQz", login: adminConfig().users[0].user.token };
  await space.create(secret("foreign", { token: planted.lookedUp }));
  await space.create(configMap("theirs"));
  const kubeconfig = fs.readFileSync(proxy.kubeconfig, "utf8");
  await project.run("pulumi", "config", "set", "--secret", "kubesteady:kubeconfig", kubeconfig);

  const scratch = path.join(project.folder, "scratch");
  fs.mkdirSync(scratch);
  Object.assign(project.env, {
    GIVEN: js(GIVEN),
    TMPDIR: scratch,
    XDG_CACHE_HOME: scratch,
    HELM_CACHE_HOME: scratch,
    GITHUB_STEP_SUMMARY: path.join(scratch, "summary"),
  });

  /** Runs a command, and searches what it printed, the project with its temporary files, and the state with its history. */
  async function run(line, code = 0, env = {}) {
    const [name, ...args] = line.split(" ");
    const outcome = await project.attempt(name, args, env);
    const leaks = [...leaksIn(outcome.output, planted), ...leaksUnder(project.folder, planted)];
    const inState = leaksIn(await stored(), planted);
    expect({ line, ...outcome, leaks, inState }).toMatchObject({ code, leaks: [], inState: [] });
    return outcome;
  }

  // A first install.
  program(source({}));
  const first = await run("kubesteady preview --full --json-file=plan.json");
  for (const plain of ["postgres:16", "admin", "us-east-1", "color: red"]) expect(first.stdout).toContain(plain);
  await run("pulumi up --yes --skip-preview");
  planted.generated = Buffer.from((await space.get(secret("chart", {}))).data.generated, "base64").toString();
  expect(JSON.parse((await run("pulumi stack output --json")).stdout)).toEqual({
    address: (await space.get(service())).spec.clusterIP,
    name: "web",
    patchedSpec: "[secret]",
    read: "[secret]",
  });

  // A password moves to a Secret and is changed. Someone then brings the old one back, and copies the others around.
  program(source({ moved: true, color: "blue" }));
  expect((await run("pulumi up --yes --skip-preview --diff")).output).toMatch(/COLOR\]\.value: "red" .* "blue"/);
  await space.revision();
  await space.kubectl("rollout undo deployment/web");
  const copies = Object.entries(planted).map(([name, value]) => [`copy-${name}`, value]);
  const annotations = { ...Object.fromEntries(copies), encoded: base64(`u:${planted.data}`), owner: "admin" };
  await space.patch({ metadata: { annotations: { ...annotations, ignored: planted.rotated } } });
  const drift = JSON.parse((await run("kubesteady drift --format=json --show-ignored", 2)).stdout);
  const { changes, kept } = drift.objects.find(({ kind, changes }) => kind === "Deployment" && changes.length > 0);
  expect(changes).toContainEqual(expect.objectContaining({ before: "red", after: "blue" }));
  expect(kept).toContainEqual(expect.objectContaining({ path: "metadata.annotations.owner", value: "admin" }));
  expect(js([changes, kept])).toContain("env[name=PASSWORD]");
  await run("kubesteady preview --format=markdown --full --show-ignored --json-file=plan.json");
  await run("kubesteady explain deploy/web");
  await run("kubesteady rules --full -o json");
  await run("kubesteady history --full");
  await run("kubesteady status --full -o json");
  expect((await run("kubesteady render")).stdout).toContain("image: postgres:16");
  await space.create(configMap("by-hand"));
  expect((await run(`kubesteady import -n ${space.name} --out imported`)).output).toMatch(/Patch[^]*theirs/);
  await space.editContainer({ env: envOf("BY_HAND=known-to-nobody") });
  const inPublic = await run("kubesteady drift --format=json", 2, { GITHUB_ACTIONS: "true" });
  expect(inPublic.stdout).toContain("BY_HAND");
  expect(inPublic.stdout).not.toContain("known-to-nobody");
  await run("pulumi refresh --yes --skip-preview --diff");

  // A Job fails, and its log has each secret, alone and in base64 after a prefix.
  const values = Object.values(planted);
  const log = [
    "cannot reach the database",
    ...[values.slice(0, 6), values.slice(6)].map((some) => some.join(" ")),
    ...[values.slice(0, 6), values.slice(6)].map((some) => some.map((value) => base64(`u:${value}`)).join(" ")),
  ].join("\n");
  proxy.intercept = ({ url }, response) => url.includes("/log?") && Boolean(response.end(log));
  program(source({ moved: true, color: "green", failing: true }));
  const rolledBack = await run("pulumi up --yes --skip-preview", FAILED, { ON_FAILURE: "rollback" });
  expect(rolledBack.output).toMatch(/Rolling back/);
  const failed = await run("pulumi up --yes --skip-preview", FAILED);
  expect(failed.output).toMatch(/\| cannot reach the database\s+\| \[secret\] \[secret\]/);
  await run("kubesteady status --fail-on unhealthy", 3);
  expect(await stored()).toContain("Job");
  expect(await stored()).not.toContain("cannot reach the database");

  // CI cancels a job, while Pulumi has all the inputs of a resource and waits for the cluster.
  program(source({ moved: true, color: "black" }));
  const kubesteady = [process.execPath, path.join(ROOT, "dist/cli/main.js")];
  for (const [[command, ...args], signal] of [
    [[...kubesteady, "preview"], "SIGTERM"],
    [[...kubesteady, "render"], "SIGKILL"],
    [["pulumi", "up", "--yes", "--skip-preview"], "SIGTERM"],
  ]) {
    let isWaiting = false;
    proxy.intercept = ({ url }) => url.includes("dryRun") && (isWaiting = true);
    const child = spawn(command, args, { cwd: project.folder, env: project.env, stdio: "ignore", detached: true });
    await eventually(() => expect(isWaiting).toBe(true), 200);
    expect(leaksUnder(project.folder, planted)).toEqual([]);
    process.kill(-child.pid, signal);
    await once(child, "exit");
    const folders = () => fs.readdirSync(scratch).filter((name) => /^kubesteady-\w{6}$/.test(name));
    await eventually(() => expect(folders()).toEqual([]));
    expect([leaksUnder(project.folder, planted), leaksIn(await stored(), planted)]).toEqual([[], []]);
  }

  proxy.intercept = undefined;
  await project.attempt("pulumi", ["cancel", "--yes"]);
  await run("pulumi destroy --yes --skip-preview");
}, 900_000);
