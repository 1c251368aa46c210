// Pulumi shows a provider's standard error under the stack, double-spaced, and on Windows not at all. Its engine also
// takes messages for a resource, which a dynamic provider's host offers no way to send. So we call the engine ourselves.
import { createRequire } from "node:module";
import { printable } from "../../core/report";
import { engineAddress, pulumiOfProgram } from "./lifetime";

export interface EngineLogOptions {
  /** The resource that it is about. */
  readonly urn?: string;
  /** Shown beside the resource until the next message, and then forgotten. */
  readonly ephemeral?: boolean;
}

interface Engine {
  log(request: object, done: (error: unknown) => void): void;
}
type Constructor<T> = new (...args: unknown[]) => T;

const INFO = 1;

function connectToEngine(): (fields: unknown[], done: (error: unknown) => void) => void {
  // The host has loaded all of these already.
  const load = createRequire(pulumiOfProgram());
  const { credentials } = load("@grpc/grpc-js") as { credentials: { createInsecure(): object } };
  const { EngineClient } = load("./proto/engine_grpc_pb") as { EngineClient: Constructor<Engine> };
  const { LogRequest } = load("./proto/engine_pb") as { LogRequest: Constructor<object> };
  const engine = new EngineClient(engineAddress(), credentials.createInsecure());
  return (fields, done) => engine.log(new LogRequest(fields), done);
}

/** Pulumi reads `<{%…%}>` in any message as a colour. */
const asText = (message: string) => message.split("\n").map(printable).join("\n").replaceAll("<{%", "<{ %");

export class EngineLog {
  private send?: ReturnType<typeof connectToEngine>;
  private sent: Promise<void> = Promise.resolve();

  /** Messages arrive in the order of the calls. */
  write(message: string, { urn = "", ephemeral = false }: EngineLogOptions = {}): void {
    const text = asText(message);
    this.sent = this.sent
      .then(
        () =>
          new Promise<void>((resolve, reject) => {
            this.send ??= connectToEngine();
            this.send([INFO, text, urn, 0, ephemeral], (error) => (error ? reject(error as Error) : resolve()));
          }),
      )
      .catch(() => void process.stderr.write(`${text}\n`));
  }

  flush(): Promise<void> {
    return this.sent;
  }
}
