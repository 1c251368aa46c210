// Exits with 1, and says why, on a host that cannot run a real node.
import { whyNoNode } from "./host";

const why = whyNoNode();
if (why) {
  console.error(why);
  process.exitCode = 1;
}
