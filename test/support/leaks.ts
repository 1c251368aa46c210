// Looks for planted secrets without the product's masking.
import * as fs from "node:fs";
import * as path from "node:path";
import { speltOut } from "./stored";

/** A text's base64 differs with what precedes it. These are the parts that do not depend on its neighbours. */
const inBase64 = (text) =>
  [0, 1, 2].map((shift) =>
    Buffer.from("x".repeat(shift) + text)
      .toString("base64")
      .slice(shift && 4, -4),
  );

/** The names of the secrets that the text holds: in plain, in base64 or in hex. */
export const leaksIn = (text, planted) =>
  Object.entries(planted)
    .filter(([, value]) =>
      [value, Buffer.from(value).toString("hex"), ...inBase64(value)].some((form) => text.includes(form)),
    )
    .map(([name]) => name);

/** As `secret in file`. Links are not followed. */
export function leaksUnder(folder, planted) {
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const file = path.join(folder, entry.name);
    if (entry.isDirectory()) return leaksUnder(file, planted);
    return entry.isFile()
      ? leaksIn(speltOut(fs.readFileSync(file, "latin1")), planted).map((name) => `${name} in ${file}`)
      : [];
  });
}
