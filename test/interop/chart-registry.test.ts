// Charts from a real OCI registry, which has a password and an authority of its own. It needs Debian's docker-registry.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import * as path from "node:path";
import { runHelm } from "../../core/helm/render/helm";
import { installPackage } from "../../dist/sandbox/tools";
import {
  allTextIn,
  chartRepository,
  fetched,
  LOGIN,
  packaged,
  serverCertificate,
  useFreshHelm,
} from "../support/chart-servers";
import { chartWith } from "../support/charts";
import { eventually } from "../support/cluster";
import { folderWith } from "../support/files";
import { describeWith } from "../support/programs";

const tls = serverCertificate();
const login = { ...LOGIN, caFile: tls.caFile };
let registry, host, repo, archives;

const logIn = (env = process.env) =>
  runHelm(["registry", "login", host, `--ca-file=${tls.caFile}`, "--username=ann", "--password-stdin"], {
    input: LOGIN.password,
    env,
  });

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

async function startRegistry() {
  const hasher = chartWith({ "a.yaml": "line: {{ htpasswd .Values.username .Values.password }}" });
  const [, line] = /line: (.*)/.exec(await runHelm(["template", hasher, "-f-"], { input: JSON.stringify(LOGIN) }));
  const folder = folderWith({ htpasswd: line });
  host = `127.0.0.1:${await freePort()}`;
  repo = `oci://${host}/charts`;
  const config = {
    version: "0.1",
    storage: { inmemory: {} },
    http: { addr: host, tls: { certificate: tls.certFile, key: tls.keyFile } },
    auth: { htpasswd: { realm: "charts", path: `${folder}/htpasswd` } },
  };
  registry = spawn("docker-registry", ["serve", `${folderWith({ config })}/config`], { stdio: "ignore" });

  const env = { ...process.env, HELM_REGISTRY_CONFIG: `${folder}/registry.json`, DOCKER_CONFIG: folder };
  await eventually(() => logIn(env));
  archives = await packaged("1.0.0", "1.1.0");
  await runHelm(["repo", "index", archives]);
  for (const version of ["1.0.0", "1.1.0"])
    await runHelm(["push", `${archives}/shop-${version}.tgz`, repo, `--ca-file=${tls.caFile}`], { env });
}

function testsWithHelm(version) {
  const { PATH } = process.env;
  beforeAll(async () => {
    if ((await runHelm(["version", "--short"])).startsWith(`v${version}.`)) return;
    process.env.PATH = [path.join(installPackage(`kubernetes-helm=${version}`), "bin"), PATH].join(path.delimiter);
  });
  afterAll(() => (process.env.PATH = PATH));
  const helm = useFreshHelm();

  test("a pinned chart is pulled once, however it is written, and the password is left nowhere", async () => {
    const expected = { objects: ["shop 1.0.0"], warnings: [] };
    expect(await fetched({ chart: "shop", repo, version: "1.0.0", ...login })).toEqual(expected);
    expect(await fetched({ chart: `${repo}/shop`, version: "1.0.0", ...login })).toEqual(expected);
    expect(helm.commands().match(/^pull/gm)).toHaveLength(1);
    expect(await fetched({ chart: `${repo}/shop:1.0.0`, ...login })).toEqual(expected);
    expect(allTextIn(helm.home)).not.toMatch(/hunter2|"auth"/);
  });

  test("`helm registry login` is used, for a dependency too, and a chart that is not pinned says so", async () => {
    await logIn();
    expect(await fetched({ chart: "shop", repo, caFile: tls.caFile })).toEqual({
      objects: ["shop 1.1.0"],
      warnings: [expect.stringContaining("took version 1.1.0")],
    });
    const dependencies = [{ name: "shop", version: "1.0.0", repository: repo }];
    const chart = chartWith({}, { "Chart.yaml": { apiVersion: "v2", name: "all", version: "1.0.0", dependencies } });
    expect((await fetched({ chart, caFile: tls.caFile })).objects).toEqual(["shop 1.0.0"]);
  });

  test.each([
    ["a wrong password", { password: "hunter2-wrong" }, "Give a valid helm.username and helm.password"],
    ["no login", { username: undefined, password: undefined }, "log in with `helm registry login`"],
    ["an unknown authority", { caFile: undefined }, "helm.caFile"],
    ["an unknown version", { version: "9.9.9" }, "not found"],
  ])("a pull that fails for %s names the chart and the cause", async (_why, change, cause) => {
    const args = { chart: "shop", repo, version: "1.0.0", ...login, ...change };
    const { message } = await fetched(args).catch((error) => error);
    expect(message).toContain(`Cannot fetch the chart ${repo}/shop ${args.version}: `);
    expect(message).toContain(cause);
    expect(message).not.toContain("hunter2");
  });

  test("a repository takes the same login", async () => {
    const { url } = await chartRepository(archives, tls);
    expect((await fetched({ chart: "shop", repo: url, ...login })).objects).toEqual(["shop 1.1.0"]);
    expect((await fetched({ chart: `${url}/shop-1.0.0.tgz`, ...login })).objects).toEqual(["shop 1.0.0"]);
    await expect(fetched({ chart: "shop", repo: url, ...login, password: "wrong" })).rejects.toThrow("401");
  });
}

describeWith(["docker-registry"], "an OCI registry", () => {
  beforeAll(startRegistry);
  afterAll(() => registry?.kill());
  describe.each(["3.19", "4.2"])("with Helm %s", testsWithHelm);
});
