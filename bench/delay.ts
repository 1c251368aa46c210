import { once } from "node:events";
import * as net from "node:net";
import { kubeconfigVia, serverOf } from "../sandbox/proxy";

/** A loopback TCP proxy that adds a round-trip time, to TLS handshakes too. Returns a kubeconfig that leads through it. */
export async function startDelay(kubeconfig: string, roundTrip: number): Promise<string> {
  const port = Number(serverOf(kubeconfig).port);
  const relay = (from: net.Socket, to: net.Socket) => {
    from.setNoDelay();
    from.on("data", (data) => setTimeout(() => to.write(data), roundTrip / 2));
    from.on("close", () => setTimeout(() => to.end(), roundTrip / 2));
    from.on("error", () => to.destroy());
  };
  const server = net.createServer((client) => {
    const upstream = net.connect(port, "127.0.0.1");
    relay(client, upstream);
    relay(upstream, client);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return kubeconfigVia(kubeconfig, (server.address() as net.AddressInfo).port);
}
