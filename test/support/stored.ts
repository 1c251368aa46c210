// A state's outputs are compressed. A test that searched them as they are stored would never find anything.
import { randomBytes } from "node:crypto";
import { packOutput, unpackOutput } from "../../provider/stored/packed";

/** However deeply it is quoted. */
const DEFLATED = /(?<=deflate\\*":\\*")[\w+/=]+/g;
const inflate = (deflate) => JSON.stringify(unpackOutput({ deflate }));

/** The text, with each compressed output spelt out. */
export const speltOut = (text) => text.replace(DEFLATED, inflate);

/** Replaces in the compressed outputs of an exported state too. */
export const replaceInState = (text, from, to) =>
  text
    .replaceAll(from, to)
    .replace(DEFLATED, (deflate) => JSON.parse(packOutput(JSON.parse(inflate(deflate).replaceAll(from, to)))).deflate);

/** What `__state` or `__secrets` holds. The provider reads it back as plain JSON too. */
export const parseOutput = (text) => unpackOutput(JSON.parse(text));

/** Text that makes a state longer. */
export const incompressible = (length) => randomBytes(length).toString("base64").slice(0, length);
