// A minimal pulumi-language-nodejs, for a Pulumi CLI that comes without one.
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import * as path from "node:path";
import * as grpc from "@grpc/grpc-js";

interface RunRequest {
  getMonitorAddress(): string;
  getOrganization(): string;
  getProject(): string;
  getStack(): string;
  getPwd(): string;
  getParallel(): number;
  getDryrun(): boolean;
  getInfo(): { getEntryPoint(): string };
  getConfigMap(): { toArray(): [string, string][] };
  getConfigsecretkeysList(): string[];
}
type MessageClass = new (fields?: unknown[]) => object;

// The SDK ships its generated gRPC code without usable types.
const load = createRequire(__filename);
const { LanguageRuntimeService } = load("@pulumi/pulumi/proto/language_grpc_pb") as {
  LanguageRuntimeService: grpc.ServiceDefinition;
};
const language = load("@pulumi/pulumi/proto/language_pb") as Record<
  "RunResponse" | "GetRequiredPluginsResponse",
  MessageClass
>;
const plugin = load("@pulumi/pulumi/proto/plugin_pb") as Record<"PluginInfo", MessageClass>;

const ALREADY_LOGGED = 32;
const engine = process.argv.at(-1);

function run({ request }: { request: RunRequest }, reply: grpc.sendUnaryData<object>): void {
  const flags = {
    monitor: request.getMonitorAddress(),
    engine,
    organization: request.getOrganization(),
    project: request.getProject(),
    stack: request.getStack(),
    pwd: request.getPwd(),
    parallel: request.getParallel(),
    "dry-run": request.getDryrun(),
  };
  const runner = createRequire(path.join(request.getPwd(), "index.js")).resolve("@pulumi/pulumi/cmd/run");
  const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
  const env = {
    ...process.env,
    PULUMI_CONFIG: JSON.stringify(Object.fromEntries(request.getConfigMap().toArray())),
    PULUMI_CONFIG_SECRET_KEYS: JSON.stringify(request.getConfigsecretkeysList()),
    PULUMI_NODEJS_TYPESCRIPT: String(!process.argv.some((arg) => /^--?typescript=false$/.test(arg))),
  };
  const program = spawn(process.execPath, [runner, ...args, request.getInfo().getEntryPoint()], {
    env,
    stdio: "inherit",
  });
  // With no engine to log to, Pulumi's SDK would try to log that failure without end.
  process.on("exit", () => program.kill());
  program.on("exit", (code) => {
    const error = code === 0 || code === ALREADY_LOGGED ? "" : `Program exited with code ${code}`;
    reply(null, new language.RunResponse([error, code === ALREADY_LOGGED]));
  });
}

const answer = (Message: MessageClass) => (_call: unknown, reply: grpc.sendUnaryData<object>) =>
  reply(null, new Message());

// Standard input is a pipe from Pulumi, which leaves us running if it is killed.
process.stdin.on("end", () => process.exit()).resume();

const server = new grpc.Server();
server.addService(LanguageRuntimeService, {
  getPluginInfo: answer(plugin.PluginInfo),
  getRequiredPlugins: answer(language.GetRequiredPluginsResponse),
  run,
});
server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (error, port) => {
  if (error) throw error;
  console.log(String(port));
});
