import { interruptedWriteOf } from "../../../core/model/inventory";

const web = (namespace) => ({ apiVersion: "apps/v1", kind: "Deployment", namespace, name: "web" });
const killedAt = (ref) => ({ resources: [], pulumiKubernetes: [], interrupted: [{ refs: [ref], ownSettings: {} }] });

test("a killed run is no evidence about a namesake in another namespace", () => {
  expect(interruptedWriteOf(killedAt(web("shop")), web("shop"))).toBeDefined();
  expect(interruptedWriteOf(killedAt(web(undefined)), web("shop"))).toBeDefined();
  expect(interruptedWriteOf(killedAt(web("staging")), web("shop"))).toBeUndefined();
});
