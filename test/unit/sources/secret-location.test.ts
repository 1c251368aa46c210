import { UserError } from "../../../core/model/errors";
import { withSecretLocations } from "../../../core/sources/secret-location";
import { configMap } from "../../support/manifests";

const URL = "https://ci:glpat%2Dtoken@git.example.com/shop.git//prod?ref=v1";

test("a secret URL is in no error, in whole or in part", async () => {
  const failing = () => Promise.reject(new UserError(`cannot clone ${URL}: fetch https://ci:glpat-token@git failed`));
  const { message } = await withSecretLocations([URL], failing).catch((error) => error);
  expect(message).toBe("cannot clone [secret]: fetch [secret]://ci:[secret]@git failed");
});

test("it is in no origin, and a field that quotes it is secret", async () => {
  const manifest = configMap("c", { from: `repo: ${URL.split("//prod")[0]}`, other: "x" });
  expect(await withSecretLocations([URL], () => [{ manifest, origin: `kustomize ${URL}` }])).toEqual([
    { manifest, origin: "kustomize [secret]", secrets: [["data", "from"]] },
  ]);
});
