import * as fs from "node:fs";
import { runHelm } from "../../../core/helm/render/helm";
import {
  allTextIn,
  chartRepository,
  fetched,
  LOGIN,
  packaged,
  serverCertificate,
  useFreshHelm,
} from "../../support/chart-servers";
import { chartWith } from "../../support/charts";
import { folderWith } from "../../support/files";
import { configMap } from "../../support/manifests";

const helm = useFreshHelm();
const tls = serverCertificate();
const login = { ...LOGIN, caFile: tls.caFile };
let folder, repository;

beforeAll(async () => {
  folder = await packaged("1.0.0", "1.1.0");
  await runHelm(["repo", "index", folder]);
});
beforeEach(async () => (repository = await chartRepository(folder, tls)));

const addRepository = () =>
  runHelm(["repo", "add", "team", repository.url, `--ca-file=${tls.caFile}`, "--username=ann", "--password-stdin"], {
    input: LOGIN.password,
  });

describe("a chart in a repository with a password and its own authority", () => {
  const withLogin = (url) => url.replace("//", `//ann:${encodeURIComponent(LOGIN.password)}@`);

  test.each([
    ["by name", (url) => ({ chart: "shop", repo: url, version: "1.0.0", ...login })],
    ["by its archive's URL", (url) => ({ chart: `${url}/shop-1.0.0.tgz`, ...login })],
    [
      "with a login in the URL",
      (url) => ({ chart: "shop", repo: withLogin(url), version: "1.0.0", caFile: tls.caFile }),
    ],
  ])("is downloaded once %s, and the password is left nowhere", async (_how, args) => {
    expect(await fetched(args(repository.url))).toEqual({ objects: ["shop 1.0.0"], warnings: [] });
    repository.isDown = true;
    expect((await fetched(args(repository.url))).objects).toEqual(["shop 1.0.0"]);
    expect(helm.commands()).toContain("pull");
    expect(allTextIn(helm.home)).not.toContain("hunter2");
  });

  test("is fetched with the login of `helm repo add`, by alias or by URL", async () => {
    await addRepository();
    expect((await fetched({ chart: "team/shop", version: "1.0.0" })).objects).toEqual(["shop 1.0.0"]);
    expect((await fetched({ chart: "shop", repo: "team" })).objects).toEqual(["shop 1.1.0"]);
    expect((await fetched({ chart: "shop", repo: `${repository.url}/` })).objects).toEqual(["shop 1.1.0"]);
  });

  test("that is not pinned says which version it took, and is never taken from the cache", async () => {
    const args = { chart: "shop", repo: repository.url, version: "^1.0.0", ...login };
    expect((await fetched(args)).warnings).toEqual([
      'The chart shop is not pinned, and this run took version 1.1.0. To pin it, set helm.version to "1.1.0".',
    ]);
    repository.isDown = true;
    await expect(fetched(args)).rejects.toThrow("503");
  });

  test("is downloaded again if its copy is damaged", async () => {
    const args = { chart: "shop", repo: repository.url, version: "1.0.0", ...login };
    await fetched(args);
    const cache = `${helm.home}/cache/kubesteady`;
    for (const name of fs.readdirSync(cache)) fs.truncateSync(`${cache}/${name}`, 100);
    expect((await fetched(args)).objects).toEqual(["shop 1.0.0"]);
  });

  test.each([
    [
      "a wrong password",
      { password: "hunter2-wrong" },
      /401 Unauthorized[^]*Give a valid helm.username and helm.password/,
    ],
    ["an unknown authority", { caFile: undefined }, /x509[^]*helm.caFile/],
    ["an unknown version", { version: "9.9.9" }, /not found[^]*Check the address, the chart's name and its version/],
  ])("that cannot be fetched for %s is named, with its address and the cause", async (_why, change, cause) => {
    const args = { chart: "shop", repo: repository.url, version: "1.0.0", ...login, ...change };
    const { message } = await fetched(args).catch((error) => error);
    expect(message).toContain(`Cannot fetch the chart shop ${args.version} from ${repository.url}: `);
    expect(message).toMatch(cause);
    expect(message).not.toContain("hunter2");
  });

  test("names an alias that Helm does not know", async () => {
    await expect(fetched({ chart: "team/shop" })).rejects.toThrow("Helm has no repository named team");
  });
});

describe("a chart's folder without its dependencies", () => {
  const umbrella = (dependencies, locked = undefined) =>
    chartWith(
      {},
      {
        "Chart.yaml": { apiVersion: "v2", name: "umbrella", version: "1.0.0", dependencies },
        ...(locked && { "Chart.lock": { dependencies: locked } }),
      },
    );
  const shop = (version, more = {}) => ({ name: "shop", version, repository: repository.url, ...more });

  test("gets those of its lock file, once, and is not written to", async () => {
    const chart = umbrella([shop("^1.0.0", { alias: "store" })], [shop("1.0.0")]);
    const before = fs.readdirSync(chart);
    expect(await fetched({ chart, ...login })).toEqual({ objects: ["store 1.0.0"], warnings: [] });
    repository.isDown = true;
    expect((await fetched({ chart, ...login })).objects).toEqual(["store 1.0.0"]);
    expect(fs.readdirSync(chart)).toEqual(before);
  });

  test("renders as after `helm dependency update`, from an alias and from a folder, and says what is not pinned", async () => {
    await addRepository();
    const inner = umbrella([shop("1.0.0", { repository: "@team", alias: "inner" })]);
    const chart = umbrella([shop("^1.0.0"), { name: "umbrella", version: "1.0.0", repository: `file://${inner}` }]);
    const { objects, warnings } = await fetched({ chart });
    expect(warnings).toEqual([expect.stringContaining("took version 1.1.0 of its dependency shop")]);
    for (const each of [inner, chart]) await runHelm(["dependency", "update", each]);
    expect(objects.toSorted()).toEqual(["inner 1.0.0", "shop 1.1.0"]);
    expect((await fetched({ chart })).objects).toEqual(objects);
  });

  test("is refused if its lock file is outdated", async () => {
    const chart = umbrella([shop("^1.1.0")], [shop("1.0.0")]);
    await expect(fetched({ chart, ...login })).rejects.toThrow("does not fit what Chart.yaml says of shop");
  });

  describe("with a copy in charts/ from another commit", () => {
    const withCopies = (chart, ...versions) => {
      fs.mkdirSync(`${chart}/charts`);
      for (const version of versions)
        fs.copyFileSync(`${folder}/shop-${version}.tgz`, `${chart}/charts/shop-${version}.tgz`);
      return { chart, ...login };
    };

    test.each([
      ["the lock file names another", () => umbrella([shop("^1.0.0")], [shop("1.1.0")]), ["1.0.0"]],
      ["it lies beside the right one", () => umbrella([shop("1.1.0")], [shop("1.1.0")]), ["1.0.0", "1.1.0"]],
    ])("is refused if %s", async (_when, chart, versions) => {
      await expect(fetched(withCopies(chart(), ...versions))).rejects.toThrow(
        /version 1.0.0 of shop in charts\/, and its lock file names 1.1.0. Run `helm dependency build`/,
      );
    });

    test.each([
      ["has no lock file", () => umbrella([shop("^1.1.0")])],
      ["has an old lock file too", () => umbrella([shop("1.1.0")], [shop("1.0.0")])],
    ])("is refused if Chart.yaml asks for another version and %s", async (_when, chart) => {
      await expect(fetched(withCopies(chart(), "1.0.0"))).rejects.toThrow("does not fit what Chart.yaml says of shop");
    });

    test("takes a copy that fits with no download, and fetches a second version beside it", async () => {
      const fitting = umbrella([shop("^1.0.0")], [shop("1.0.0")]);
      expect((await fetched(withCopies(fitting, "1.0.0"))).objects).toEqual(["shop 1.0.0"]);
      expect(repository.requests).toEqual([]);
      const both = umbrella([shop("1.0.0"), shop("^1.1.0", { alias: "next" })], [shop("1.0.0"), shop("1.1.0")]);
      expect((await fetched(withCopies(both, "1.0.0"))).objects.toSorted()).toEqual(["next 1.1.0", "shop 1.0.0"]);
    });

    test("is refused once the folder that it was packed from has changed", async () => {
      const inner = chartWith({ "a.yaml": configMap("a", { version: "1" }) });
      const chart = umbrella([shop("1.0.0", { repository: `file://${inner}` })]);
      await runHelm(["dependency", "update", chart]);
      expect((await fetched({ chart })).objects).toHaveLength(1);
      fs.writeFileSync(`${inner}/templates/b.yaml`, JSON.stringify(configMap("b")));
      await expect(fetched({ chart })).rejects.toThrow("has a copy of shop in charts/ that differs from");
    });
  });

  test("does not send one password to two servers", async () => {
    const other = await chartRepository(folderWith(), tls);
    const chart = umbrella([shop("1.0.0"), { name: "cache", version: "1.0.0", repository: other.url }]);
    await expect(fetched({ chart, ...login })).rejects.toThrow("helm.password does not say which it is for");
    expect([...repository.requests, ...other.requests]).toEqual([]);
  });
});
