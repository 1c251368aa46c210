import * as fs from "node:fs";
import * as path from "node:path";
import { PROMPT_FILE_VARIABLE } from "../core/kube";
import { printable } from "../core/report";

const POLL_EVERY = 200;

/**
 * `pulumi preview --json` holds back what its plugins print until it ends, so nobody would see a credential plugin's
 * "open this URL to log in". With `env`, those prompts go to a file in `folder`, and from there to our standard error.
 */
export function relayPrompts(folder: string): { env: NodeJS.ProcessEnv; stop(): void } {
  const file = path.join(folder, "prompts");
  const descriptor = fs.openSync(file, "a+");
  const showNew = () => {
    // Reading a descriptor goes on from where the last read ended.
    for (const line of fs.readFileSync(descriptor, "utf8").match(/.+/g) ?? []) console.error(printable(line));
  };
  const timer = setInterval(showNew, POLL_EVERY);
  return {
    env: { [PROMPT_FILE_VARIABLE]: file },
    stop() {
      clearInterval(timer);
      showNew();
      fs.closeSync(descriptor);
    },
  };
}
