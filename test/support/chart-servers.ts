// Places to fetch charts from, on loopback, each with a password and an authority of its own.
import * as fs from "node:fs";
import { createServer } from "node:https";
import * as path from "node:path";
import { readChart } from "../../core/helm";
import { runHelm } from "../../core/helm/render/helm";
import { base64, certificate } from "./certificates";
import { chartWith, configMapWith } from "./charts";
import { folderWith } from "./files";
import { listening } from "./loopback";

export const LOGIN = { username: "ann", password: "hunter2 @:/#'\"" };

export function serverCertificate() {
  const authority = certificate("charts");
  return { ...certificate("server", authority, "IP:127.0.0.1"), caFile: authority.certFile };
}

/** Gives each test a Helm with no logins and no downloads, which logs its command lines. */
export function useFreshHelm() {
  const original = { ...process.env };
  const helm = { home: "", commands: () => fs.readFileSync(`${helm.home}/helm.log`, "utf8") };
  let PATH;
  beforeEach(() => {
    PATH = process.env.PATH;
    helm.home = folderWith({ helm: `#!/bin/sh\necho "$@" >> "$0.log"\nPATH='${PATH}' exec helm "$@"`, "helm.log": "" });
    fs.chmodSync(`${helm.home}/helm`, 0o755);
    Object.assign(process.env, {
      PATH: helm.home + path.delimiter + PATH,
      HELM_CACHE_HOME: `${helm.home}/cache`,
      HELM_CONFIG_HOME: `${helm.home}/config`,
      DOCKER_CONFIG: `${helm.home}/docker`,
    });
  });
  afterEach(() => {
    delete process.env.DOCKER_CONFIG;
    Object.assign(process.env, original, { PATH });
  });
  return helm;
}

/** A folder with the archives of a chart at these versions. Its one object is named after it, and holds its version. */
export async function packaged(...versions) {
  const folder = folderWith();
  const object = { ...configMapWith({ version: "{{ .Chart.Version }}" }), metadata: { name: "{{ .Chart.Name }}" } };
  const chart = chartWith({ "a.yaml": object });
  await Promise.all(versions.map((version) => runHelm(["package", chart, `--version=${version}`, "-d", folder])));
  return folder;
}

/** Serves a folder that `helm repo index` has seen. */
export async function chartRepository(folder, { cert, key, caFile }) {
  const repository = { url: "", caFile, isDown: false, requests: [] };
  const server = createServer({ cert, key }, ({ url, headers }, response) => {
    repository.requests.push(url);
    const file = path.join(folder, url.replace(/^\/stable|\?.*/g, ""));
    if (repository.isDown) response.writeHead(503).end();
    else if (headers.authorization !== `Basic ${base64(`${LOGIN.username}:${LOGIN.password}`)}`)
      response.writeHead(401).end();
    else if (fs.existsSync(file)) response.end(fs.readFileSync(file));
    else response.writeHead(404).end();
  });
  repository.url = `https://${await listening(server)}/stable`;
  return repository;
}

/** What a `helm` argument gives, as `name version` for each object, and its warnings. */
export async function fetched(helm) {
  const warnings = [];
  const context = { releaseName: "r", namespace: "n", cluster: "none", warn: (line) => warnings.push(line) };
  const sources = await readChart(helm, [], context);
  return { objects: sources.map(({ manifest }) => `${manifest.metadata.name} ${manifest.data.version}`), warnings };
}

/** The text of every file under a folder. */
export const allTextIn = (folder) =>
  fs
    .readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => fs.readFileSync(path.join(entry.parentPath, entry.name), "latin1"))
    .join("\n");
