// Sharing an `oidc` login with kubectl and with other processes.
import * as fs from "node:fs";
import { load } from "js-yaml";
import { connect } from "../../../core/kube/client";
import { askWithKubectl, askWithOurs, saved } from "../../support/echo-cluster";
import { as, expiredLogin } from "../../support/oidc";

test.each(["header", "form"])(
  "an expired login is refreshed and saved, with the secret in the %s",
  async (secretIn) => {
    const { issued, kubeconfig, config, file } = await expiredLogin({ secretIn });
    fs.chmodSync(file, 0o600);
    const first = saved({ "current-context": "test" });
    expect((await askWithOurs(`${first}:${file}`)).identity).toEqual(as(issued[0]));
    Object.assign(config, { "id-token": issued[0], "refresh-token": "refresh-1" });
    expect(load(fs.readFileSync(file, "utf8"))).toEqual(kubeconfig);
    expect(fs.statSync(file).mode & 0o777).toBe(0o600);
    expect((await askWithKubectl(file)).identity).toEqual(as(issued[0]));
    expect(issued).toHaveLength(1);
  },
);

test("kubectl and a client that is already running take turns with the rotating refresh token", async () => {
  const { issued, file } = await expiredLogin({ lifetime: 1 });
  const client = connect({ kubeconfig: file });
  expect((await askWithKubectl(file)).identity).toEqual(as(issued.at(-1)));
  expect(await client.request("GET", "/")).toEqual(as(issued.at(-1)));
  expect((await askWithKubectl(file)).identity).toEqual(as(issued.at(-1)));
  expect(issued.length).toBeGreaterThanOrEqual(3);
});

test("processes that start together refresh once", async () => {
  const { issued, file } = await expiredLogin();
  const answers = await Promise.all([1, 2, 3].map(() => askWithOurs(file)));
  expect(answers.map(({ identity }) => identity)).toEqual(Array(3).fill(as(issued[0])));
  expect(fs.existsSync(`${file}.kubesteady-lock`)).toBe(false);
});
