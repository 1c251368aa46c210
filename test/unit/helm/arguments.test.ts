import fc from "fast-check";
import { addressOf, describeAddress, isPinnedTo } from "../../../core/helm/fetch/address";
import { parseChartArgs } from "../../../core/helm/render/args";

const parse = (args) => parseChartArgs({ chart: "shop", ...args }, { releaseName: "r", namespace: "n" });

test.each([
  [{ password: "x" }, "helm.username and helm.password go together"],
  [{ caFile: "absent.pem" }, "helm.caFile names no file"],
  [{ createNamespace: "yes" }, "helm.createNamespace must be true or false"],
  [{ kubeVersion: 1.3 }, 'helm.kubeVersion must be a string such as "1.34.0"'],
  [{ apiVersions: ["a/v1, b/v1"] }, "helm.apiVersions must be a list of APIs"],
  [{ pasword: "x" }, /helm.pasword: .*password/],
])("%j is refused", (args, message) => expect(() => parse(args)).toThrow(message));

test.each([
  ["1.30", "v1.30.0"],
  ["v1.31.4-eks-2d5f260", "v1.31.4-eks-2d5f260"],
  ["1.28.3+k3s1", "v1.28.3+k3s1"],
])("the kubeVersion %s is %s", (kubeVersion, expected) => expect(parse({ kubeVersion }).kubeVersion).toBe(expected));

test.each([
  [{ chart: "shop", repo: "https://example.com", version: "v1.2.3" }, true],
  [{ chart: "shop", repo: "https://example.com", version: "1.2" }, false],
  [{ chart: "shop", repo: "https://example.com/1.2.3" }, false],
  [{ chart: "oci://example.com/shop:1.2.3" }, true],
  [{ chart: "oci://example.com/shop@sha256:abc" }, true],
  [{ chart: "oci://example.com/shop" }, false],
  [{ chart: "https://example.com/shop-1.2.3.tgz" }, true],
  [{ chart: "https://example.com/shop-latest.tgz" }, false],
])("%j, which gave 1.2.3, is pinned: %s", async (chart, expected) => {
  expect(isPinnedTo(await addressOf(chart, {}), "1.2.3")).toBe(expected);
});

test("any password in a URL becomes the login, and leaves the address", () =>
  fc.assert(
    fc.asyncProperty(fc.string({ unit: "grapheme", minLength: 1 }), async (password) => {
      const repo = `https://ann:${encodeURIComponent(password)}@example.com/stable`;
      const address = await addressOf({ chart: "shop", repo }, {});
      expect(address.login).toEqual({ username: "ann", password });
      expect(describeAddress(address)).toBe("shop from https://example.com/stable");
    }),
    { seed: 1 },
  ));
