import fc from "fast-check";
import { proxyFor } from "../../../core/kube/proxy";

const PROXY = "http://proxy.test:3128/";
const chosen = (server, env) => proxyFor(new URL(server), undefined, env)?.href;

test.each([
  ["10.0.0.0/8", "10.1.2.3", "direct"],
  ["10.0.0.0/8", "11.1.2.3", "proxy"],
  ["10.9.9.9/8", "10.1.2.3:6443", "direct"],
  ["10.0.0.0/33", "10.0.0.0", "proxy"],
  ["fd00::/8", "[fd00::1]:6443", "direct"],
  ["fd00:0::1", "[fd00::1]", "direct"],
  ["[fd00::1]:6443", "[fd00::1]:6443", "direct"],
  ["::/0", "10.1.2.3", "proxy"],
  ["10.1.2.3:443", "10.1.2.3", "direct"],
  ["10.1.2.3:443", "10.1.2.3:6443", "proxy"],
  [".2.3", "10.1.2.3", "proxy"],
  ["example.test", "api.example.test", "direct"],
  ["example.test", "example.test", "direct"],
  ["example.test", "badexample.test", "proxy"],
  [".example.test", "example.test", "proxy"],
  ["*.example.test", "a.b.example.test", "direct"],
  ["*example.test", "api.example.test", "proxy"],
  ["other.test, EXAMPLE.test:6443 ,", "api.example.test:6443", "direct"],
  ["other.test example.test", "example.test", "proxy"],
  ["other.test,*", "example.test", "direct"],
  ["", "localhost:6443", "direct"],
  ["", "127.3.2.1", "direct"],
  ["", "[::1]", "direct"],
  ["", "127.example.test", "proxy"],
  ["", "localhost.example.test", "proxy"],
])("with NO_PROXY=%j, %s goes: %s", (NO_PROXY, host, way) => {
  expect(chosen(`https://${host}`, { HTTPS_PROXY: PROXY, NO_PROXY })).toBe(way === "proxy" ? PROXY : undefined);
});

test.each([
  [{ HTTPS_PROXY: "proxy.test:3128" }, PROXY],
  [{ HTTPS_PROXY: PROXY, https_proxy: "other.test" }, PROXY],
  [{ HTTPS_PROXY: "", https_proxy: PROXY }, PROXY],
  [{ HTTPS_PROXY: PROXY, NO_PROXY: "other.test", no_proxy: "*" }, PROXY],
  [{ HTTPS_PROXY: PROXY, no_proxy: "*" }, undefined],
  [{ ALL_PROXY: PROXY, HTTP_PROXY: PROXY, npm_config_https_proxy: PROXY }, undefined],
])("%j chooses %s", (env, proxy) => {
  expect(chosen("https://example.test", env)).toBe(proxy);
});

test("a malformed address is named by its variable, and not quoted", () => {
  expect(() => chosen("https://example.test", { HTTPS_PROXY: "ftp://me:hunter2@proxy.test" })).toThrow(
    /^HTTPS_PROXY is not the address of a proxy\. Give an http:\/\/, https:\/\/ or socks5:\/\/ URL\.$/,
  );
});

test("a malformed entry of NO_PROXY does not spoil the next", () => {
  const entry = fc.string({ unit: fc.constantFrom(..."10f.:/[]*% ", "10.0.0.0", "::") });
  fc.assert(
    fc.property(entry, fc.constantFrom("10.1.2.3", "[fd00::1]", "example.test"), (junk, host) => {
      const NO_PROXY = `${junk},10.0.0.0/8,fd00::/8,test`;
      expect(chosen(`https://${host}`, { HTTPS_PROXY: PROXY, NO_PROXY })).toBeUndefined();
    }),
    { seed: 1 },
  );
});
