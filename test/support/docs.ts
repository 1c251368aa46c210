import * as fs from "node:fs";
import * as path from "node:path";
import { ROOT } from "./project";

export const pagesIn = (folder) =>
  fs.readdirSync(path.join(ROOT, folder)).flatMap((name) => (name.endsWith(".md") ? `${folder}/${name}` : []));

export const PAGES = [
  "README.md",
  "CHANGELOG.md",
  "CONTRIBUTING.md",
  "examples/README.md",
  ...pagesIn("docs"),
  ...pagesIn("docs/guides"),
];

export const textOf = (page) => fs.readFileSync(path.join(ROOT, page), "utf8");

/** The fenced blocks of a text. What follows the language on a fence, such as `file=index.ts`, is in `marks`. */
export function blocksIn(text) {
  return [...text.matchAll(/^```(\w+)(.*)\n([^]*?)^```/gm)].map(([, language, marks, body]) => ({
    language,
    marks: Object.fromEntries((marks.match(/\S+/g) ?? []).map((mark) => mark.split("="))),
    body,
  }));
}

/** The fenced blocks of one language in a page. */
export const snippets = (page, language) =>
  blocksIn(textOf(page)).flatMap((block) => (block.language === language ? block.body : []));
