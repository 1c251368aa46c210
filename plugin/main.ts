// `pulumi-resource-kubesteady`: the way in for programs that do not run on Node.
import { describeError } from "../core/model";
import { assertPulumiInstalled } from "./installation";

async function main(): Promise<void> {
  assertPulumiInstalled();
  // Only now, since it imports that package.
  const { serve } = await import("./serve.js");
  await serve(process.argv.slice(2));
}

main().catch((error: unknown) => {
  console.error(describeError(error));
  process.exit(1);
});
