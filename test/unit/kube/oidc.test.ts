import * as fs from "node:fs";
import { dump } from "js-yaml";
import { connect } from "../../../core/kube/client";
import { as, expiredLogin } from "../../support/oidc";

test("the lock of a process that was killed is not in the way", async () => {
  const { issued, file } = await expiredLogin();
  fs.writeFileSync(`${file}.kubesteady-lock`, "");
  fs.utimesSync(`${file}.kubesteady-lock`, 0, 0);
  expect(await connect({ kubeconfig: file }).request("GET", "/")).toEqual(as(issued[0]));
});

test("clients of one inline kubeconfig share its refreshed tokens", async () => {
  const { issued, kubeconfig } = await expiredLogin({ lifetime: 1 });
  const ask = () => connect({ kubeconfig: dump(kubeconfig) }).request("GET", "/");
  expect(await Promise.all([ask(), ask()])).toEqual(issued.map(as));
});

test.each([
  [{ "refresh-token": "hunter2" }, /the issuer answered 400 invalid_grant\. Log in again\.$/],
  [{ "refresh-token": "" }, /needs a refresh-token/],
  [{ "idp-certificate-authority-data": "" }, /^Cannot reach the OIDC issuer.*certificate/],
])("with %j the error holds no token, and the file stays", async (changes, message) => {
  const { file } = await expiredLogin({ changes, secretIn: "form" });
  const before = fs.readFileSync(file, "utf8");
  const error = await connect({ kubeconfig: file })
    .request("GET", "/")
    .catch((thrown) => thrown);
  expect(error.message).toMatch(message);
  expect(error.message).not.toContain("hunter2");
  expect(fs.readFileSync(file, "utf8")).toBe(before);
});
