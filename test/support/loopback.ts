import { once } from "node:events";

const open = [];
afterEach(() => open.splice(0).forEach((close) => close()));

/** Starts a server on a loopback port, and closes it and its connections after the test. Gives `127.0.0.1:<port>`. */
export async function listening(server) {
  const sockets = [];
  server.on("connection", (socket) => sockets.push(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  open.push(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return `127.0.0.1:${server.address().port}`;
}
