// The build's step after tsc. It runs from dist/plugin/schema, and is not published.
import * as fs from "node:fs";
import * as path from "node:path";
import { generateSchema } from "./generate";

const schema = generateSchema(path.resolve(__dirname, "../../.."));
fs.writeFileSync(path.join(__dirname, "../schema.json"), JSON.stringify(schema, undefined, 2));
