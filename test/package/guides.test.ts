// Follows the README and each guide as a reader would, and compares the output that they show with the real one.
//
//   ```ts file=index.ts     writes that file. For a stack's config file, it adds the keys.
//   ```diff file=k8s/a.yaml edits that file.
//   ```console              runs each `$` line, which must succeed. With `last=fails`, the last one must not.
import * as fs from "node:fs";
import * as path from "node:path";
import { dump, load } from "js-yaml";
import { Project } from "../../dist/sandbox/project";
import { unique } from "../support/cluster";
import { blocksIn, pagesIn, textOf } from "../support/docs";
import { ROOT } from "../support/project";
import { QUICK } from "../support/quick";

jest.setTimeout(900_000);

const EXAMPLE = "docs/guides/README.md";
const STACK_FILE = "Pulumi.dev.yaml";
const UNDEPLOYED = "<!-- The project starts undeployed. -->";

const escapeRegExp = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

const PROGRESS = /^(Running pulumi .*\.\.\.|Still previewing, .*)$/gm;

/** The lines of an output, without what differs from run to run: progress, times, pods' names and columns' widths. */
const steady = (text) =>
  text
    .replace(PROGRESS, "")
    .replace(/\d{4}-\d\d-\d\dT[\d:]+Z/g, "TIME")
    .replace(/\bweb-\w{6,10}-\w{5}\b/g, "POD")
    .split("\n")
    .map((line) => line.trim().replace(/\s+/g, " "))
    .filter(Boolean);

/** Whether `shown` is the whole of `output`, where a line of `...` stands for any lines. */
function shows(shown, output) {
  const pattern = steady(shown).map((line) => (line === "..." ? "(?:.*\n)*" : `${escapeRegExp(line)}\n`));
  return new RegExp(`^${pattern.join("")}$`).test(`${steady(output).join("\n")}\n`);
}

function edited(text, diff) {
  const side = (other) =>
    diff
      .split("\n")
      .filter((line) => !line.startsWith(other))
      .map((line) => line.slice(1))
      .join("\n");
  expect(text.split(side("+"))).toHaveLength(2);
  return text.replace(side("+"), () => side("-"));
}

function writeFile(project, { language, marks: { file }, body }) {
  const before = () => fs.readFileSync(path.join(project.folder, file), "utf8");
  if (language === "diff") return project.write({ [file]: edited(before(), body) });
  if (file !== STACK_FILE) return project.write({ [file]: body });
  const stack = load(before());
  project.write({ [file]: dump({ ...stack, config: { ...stack.config, ...load(body).config } }) });
}

/** Runs a block's commands, and returns those whose output is not as shown. */
async function runCommands(project, { marks, body }) {
  const steps = body.split(/^\$ /m).slice(1);
  const wrong = [];
  for (const [index, step] of steps.entries()) {
    const [, command, shown] = /^(.*)\n([^]*)/.exec(step);
    const line = command.replace("npx kubesteady", `node "${ROOT}/dist/cli/main.js"`);
    const { code, output } = await project.attempt("sh", ["-c", `{ ${line}; } 2>&1`]);
    const shouldFail = marks.last === "fails" && index === steps.length - 1;
    if ((code !== 0) !== shouldFail || (shown && !shows(shown, output))) {
      wrong.push(`$ ${command}\n${output}(exit code ${code})\n`);
    }
  }
  return wrong;
}

const pages = ["README.md", ...pagesIn("docs/guides").filter((page) => page !== EXAMPLE)];

test.concurrent.each(pages)("%s works as it says", async (page) => {
  // The guides share a cluster and a backend, so each has its own name for the project and the namespace.
  const name = unique("shop");
  const blocksOf = (one) => blocksIn(textOf(one).replace(/\bshop\b/g, name));
  const quick = Object.entries(QUICK).map(([key, value]) => [`kubesteady:${key}`, value]);
  const project = Project.create(
    process.env.SANDBOX,
    // published.test.ts checks the programs' types. In a public repository's CI, plans would hide some values.
    { ...process.env, PULUMI_NODEJS_TRANSPILE_ONLY: "true", GITHUB_ACTIONS: "", GITHUB_STEP_SUMMARY: "" },
    { "Pulumi.yaml": `name: ${name}\nruntime: nodejs\n`, [STACK_FILE]: dump({ config: Object.fromEntries(quick) }) },
  );
  for (const block of blocksOf(EXAMPLE)) writeFile(project, block);
  await project.run("pulumi", "stack", "init", "dev");
  if (!textOf(page).includes(UNDEPLOYED)) await project.up();

  const blocks = blocksOf(page);
  expect(blocks.map(({ language }) => language)).toContain("console");
  const wrong = [];
  for (const block of blocks) {
    if (block.marks.file) writeFile(project, block);
    else if (block.language === "console") wrong.push(...(await runCommands(project, block)));
  }
  if (wrong.length > 0) throw new Error(`The real output differs:\n\n${wrong.join("\n").replaceAll(name, "shop")}`);
});

test("output counts as shown only if nothing is changed, or left out unmarked", () => {
  const output = "one\n  two at 2026-01-02T03:04:05Z\nthree\n";
  expect(shows("...\ntwo at 2027-01-01T00:00:00Z\n...\n", output)).toBe(true);
  expect(["one\nthree\n", "one\n...\nfour\n", "...\nthree\none\n"].filter((shown) => shows(shown, output))).toEqual([]);
});
