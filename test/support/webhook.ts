// An admission webhook on the loopback interface, for one test's namespace.
import * as fs from "node:fs";
import * as https from "node:https";
import * as path from "node:path";
import { json } from "node:stream/consumers";
import { cluster, eventually } from "./cluster";

const cleanUps = [];
afterEach(() => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())));

/** `objection` gives the reason to deny a request for an object of the kind of `example`, if there is one. */
export async function denying(space, example, objection) {
  const folder = path.dirname(process.env.KUBECONFIG);
  const [cert, key] = ["crt", "key"].map((type) => fs.readFileSync(path.join(folder, `apiserver.${type}`)));
  const server = https.createServer({ cert, key }, async (incoming, outgoing) => {
    const { request, ...review } = await json(incoming);
    const message = request.name === "probe" ? "the webhook is in force" : await objection(request);
    const response = { uid: request.uid, allowed: !message, status: { message } };
    outgoing.setHeader("content-type", "application/json").end(JSON.stringify({ ...review, response }));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { plural } = await cluster.discovery.find(example);
  const configuration = await space.create({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: "ValidatingWebhookConfiguration",
    metadata: { name: space.name },
    webhooks: [
      {
        name: "deny.example.com",
        sideEffects: "None",
        admissionReviewVersions: ["v1"],
        clientConfig: { url: `https://127.0.0.1:${server.address().port}`, caBundle: cert.toString("base64") },
        namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": space.name } },
        rules: [{ apiGroups: ["*"], apiVersions: ["*"], resources: [plural], operations: ["CREATE", "UPDATE"] }],
      },
    ],
  });
  cleanUps.push(async () => {
    await space.delete(configuration);
    server.close().closeAllConnections();
  });
  const probe = { ...example, metadata: { namespace: space.name, name: "probe" } };
  await eventually(() => expect(cluster.create(probe, true)).rejects.toThrow("in force"));
}
