import fc from "fast-check";
import { isWhole, parseCommand, parseUnquotedCommand } from "../../../provider/engine/command-line";
import { findEngineProcess, splitCommandLine } from "../../../provider/engine/engine-process";

const parse = (line, env = {}) => parseCommand(line.split(" "), env);

test.each([
  ["up", { name: "up", partial: false, previewsFirst: true }],
  ["up --yes --skip-preview --target-dependents", { name: "up", partial: false, previewsFirst: false }],
  ["-C app update -yf --target=urn", { name: "up", partial: true, previewsFirst: false, cwd: "app" }],
  ["up -t urn", { partial: true }],
  ["destroy -yt urn", { name: "destroy", partial: true }],
  ["destroy -fyxurn", { partial: true }],
  ["up --exclude urn", { partial: true }],
  ["watch", { name: "up", previewsFirst: false }],
  ["down --exclude-protected", { name: "destroy", partial: true }],
  ["down --exclude-protected=false", { partial: false }],
  ["destroy --config-file=a=b.yaml", { name: "destroy", configFile: "a=b.yaml" }],
  ["refresh --config-file other.yaml --stack up", { name: "refresh", configFile: "other.yaml", stack: "up" }],
  ["destroy -s acme/prod", { stack: "acme/prod" }],
  ["up -sprod-f", { stack: "prod-f", previewsFirst: true }],
  ["up -ys=prod -r=false", { stack: "prod", partial: false, previewsFirst: true }],
  ["--stack destroy up", { name: "up", stack: "destroy" }],
  ["-s up destroy", { name: "destroy", stack: "up" }],
  ["up -m -target --skip-preview=false", { partial: false, previewsFirst: true }],
  ["up --refresh --target urn", { partial: true }],
  [
    "up --yes --skip-preview --client=127.0.0.1:1 --exec-kind auto.inline --event-log f --stack dev --non-interactive",
    { name: "up", partial: false, previewsFirst: false, stack: "dev" },
  ],
  ["up --attach-debugger --target urn", { partial: true }],
  ["up --attach-debugger=program", { partial: false }],
  ["destroy --a-flag-of-the-future", { name: "destroy", partial: true }],
])("pulumi %s", (line, expected) => {
  expect(parse(line).value).toMatchObject(expected);
});

test.each([
  [{ PULUMI_OPTION_TARGET: "urn" }, { partial: true }],
  [{ PULUMI_OPTION_TARGET: "" }, { partial: false }],
  [{ PULUMI_OPTION_EXCLUDE_PROTECTED: "1" }, { partial: true }],
  [
    { PULUMI_OPTION_CONFIG_FILE: "a.yaml", PULUMI_STACK: "prod" },
    { configFile: "a.yaml", stack: "prod" },
  ],
])("a flag can be in the environment: %j", (env, expected) => {
  expect(parse("destroy", env).value).toMatchObject(expected);
});

test.each(["import up", "constructor", "--a-flag-of-the-future destroy up"])("pulumi %s is not known", (line) => {
  expect(parse(line)).toMatchObject({ known: false });
  expect(isWhole(parse(line))).toBe(false);
});

test("no value of a flag changes what the command is", () => {
  const spellings = (value) => [["-m", value], ["--message", value], [`--message=${value}`], ["-ym", value]];
  const values = fc.oneof(fc.string(), fc.constantFrom("up", "-t", "--target", "--", "-sprod"));
  const messages = values.chain((value) => fc.constantFrom(...spellings(value)));
  const property = fc.property(messages, messages, (before, after) => {
    expect(parseCommand([...before, "destroy", ...after])).toEqual(parse("destroy"));
  });
  fc.assert(property, { seed: 1 });
});

test("a Windows command line is split outside its quotes", () => {
  expect(splitCommandLine(String.raw`"C:\Program Files\pulumi.exe" up -m "say \"no -t\"" --stack="a b" ""`)).toEqual([
    String.raw`C:\Program Files\pulumi.exe`,
    ...["up", "-m", 'say "no -t"', "--stack=a b", ""],
  ]);
});

describe("a command line that has lost its quotes", () => {
  test.each([
    ["destroy -m a -- b --target X", { name: "destroy", partial: true }],
    ["destroy -m  --target X", { partial: true }],
    ["up -m scale down the web - again -y", { name: "up", partial: false, previewsFirst: true }],
    ["destroy --config-file /my dir/a.yaml --yes", { partial: false, configFile: "/my dir/a.yaml" }],
    ["destroy --config-file=/my dir/a.yaml", { configFile: "/my dir/a.yaml" }],
    ["-C my app destroy -ys prod", { name: "destroy", cwd: "my app", stack: "prod", partial: false }],
    ["--non-interactive up -f", { name: "up", previewsFirst: false }],
    ["up -m as with -s prod", { stack: undefined }],
  ])("pulumi %s", (line, expected) => expect(parseUnquotedCommand(line).value).toMatchObject(expected));

  test("is unknown where a word of a value may be the command", () =>
    expect(parseUnquotedCommand("-m do not destroy this up").known).toBe(false));

  test("is never read as another command, or as whole when it is partial", () => {
    const word = fc.constantFrom("a", "", "--", "-", "-m", "--stack", "-s", "up", "destroy", "--yes", "x=y", "-C");
    const value = fc.array(word, { maxLength: 4 }).map((words) => words.join(" "));
    const flags = fc.array(fc.tuple(fc.constantFrom("-m", "--message", "-C", "--config-file"), value), {
      maxLength: 2,
    });
    const name = fc.constantFrom("up", "destroy");
    const property = fc.property(flags, name, flags, flags, (first, command, middle, last) => {
      const read = parseUnquotedCommand([first, command, middle, "--target", "X", last].flat(2).join(" "));
      if (read.known) expect(read.value).toMatchObject({ name: command, partial: true });
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});

test.each([
  ["pulumi destroy -m 'a -- b' --target X", { known: true, value: { name: "destroy", partial: true } }],
  ["destory", { known: false, because: expect.stringContaining("does not name up") }],
])("KUBESTEADY_PULUMI_COMMAND=%s", (KUBESTEADY_PULUMI_COMMAND, command) => {
  const replaced = jest.replaceProperty(process, "env", { KUBESTEADY_PULUMI_COMMAND });
  const found = findEngineProcess();
  replaced.restore();
  expect(found).toMatchObject({ command });
});
