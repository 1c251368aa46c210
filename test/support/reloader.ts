// Runs the real Stakater Reloader against the sandbox.
import { NAMESPACE_PROGRAMS, startController } from "./controller";
import { configMap, web } from "./manifests";

export const RELOADER_PROGRAMS = ["reloader", ...NAMESPACE_PROGRAMS];

const running = [];
afterEach(() => running.splice(0).forEach((stop) => stop()));

/** Starts Reloader for one namespace, and stops it after the test. Resolves once it sees changes. */
export async function startReloader(space, ...args) {
  // A change made before its watch begins would be missed, so change a ConfigMap until it reacts.
  const metadata = { annotations: { "configmap.reloader.stakater.com/reload": "probe" } };
  const probe = web({ name: "probe", replicas: 0, metadata });
  await space.create(probe);
  const stop = await startController(["reloader", ...args], { KUBERNETES_NAMESPACE: space.name }, async (log) => {
    await space.apply(configMap("probe", { at: `${Date.now()}` }), "probe");
    expect(log).toMatch(/updated 'probe'/i);
  });
  running.push(stop);
  await Promise.all([space.delete(probe), space.delete(configMap("probe"))]);
}
