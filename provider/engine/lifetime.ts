// Notices when Pulumi cancels a run, or dies. A provider is in a process group of its own, so no signal reaches it.
import type { EventEmitter } from "node:events";
import type { IncomingHttpHeaders } from "node:http2";
import { createRequire } from "node:module";
import * as path from "node:path";

/** The path of the copy of @pulumi/pulumi that hosts this provider. */
export const pulumiOfProgram = () => createRequire(path.join(process.cwd(), "index.js")).resolve("@pulumi/pulumi");

/** Pulumi passes it to a provider as its last argument. */
export const engineAddress = () => `${process.argv.at(-1)}`;

/**
 * A Pulumi that is killed leaves its providers running, and ours would go on writing with nobody to record it.
 * Pulumi drops blank lines, and once it is gone they cannot be written.
 */
export function exitWithPulumi(): void {
  process.stdout.on("error", () => process.exit(1));
  setInterval(() => process.stdout.write("\n"), 250).unref();
}

/**
 * Aborted at the first Ctrl-C. The engine then calls the provider's `Cancel`, which Pulumi's host for dynamic providers
 * answers without telling us, so we listen on its gRPC server. Should that fail, a wait merely runs to its end.
 */
export function cancellation(): AbortSignal {
  const controller = new AbortController();
  const handles = (process as { _getActiveHandles?: () => Partial<EventEmitter>[] })._getActiveHandles?.() ?? [];
  for (const server of handles.filter((handle) => handle.constructor?.name === "Http2Server")) {
    server.on?.("stream", (_stream, headers: IncomingHttpHeaders) => {
      if (headers[":path"] === "/pulumirpc.ResourceProvider/Cancel") controller.abort();
    });
  }
  return controller.signal;
}
