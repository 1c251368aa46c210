import * as fs from "node:fs/promises";
import * as path from "node:path";
import { main } from "@pulumi/pulumi/provider/server";
import { exitWithPulumi } from "../provider/engine/lifetime";
import { speedUpLongStrings } from "../provider/engine/long-strings";
import { servePlugin } from "../sdk/registrations";
import { construct } from "./construct";
import { version } from "./installation";
import { supplyOrganization } from "./organization";

/** Answers Pulumi's calls until it ends the process. */
export async function serve(args: string[]): Promise<void> {
  speedUpLongStrings(require.resolve("@pulumi/pulumi"));
  servePlugin();
  supplyOrganization();
  await main(
    {
      version,
      getSchema: () => fs.readFile(path.join(__dirname, "schema.json"), "utf8"),
      construct,
    },
    args,
  );
  // Only now, since the first line of output must be the port.
  exitWithPulumi();
}
