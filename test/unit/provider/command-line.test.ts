import { parseCommand } from "../../../provider/engine/command-line";

test.each([
  ["up", { name: "up", partial: false, previewsFirst: true }],
  ["up --yes --skip-preview --target-dependents", { name: "up", partial: false, previewsFirst: false }],
  ["-C app update -yf --target=urn", { name: "up", partial: true, previewsFirst: false }],
  ["up -t urn", { partial: true }],
  ["up --exclude urn", { partial: true }],
  ["watch", { name: "up", previewsFirst: false }],
  ["down --exclude-protected", { name: "destroy", partial: false }],
  ["destroy --config-file=a=b.yaml", { name: "destroy", configFile: "a=b.yaml" }],
  ["refresh --config-file other.yaml --stack up", { name: "refresh", configFile: "other.yaml", stack: "up" }],
  ["destroy -s acme/prod", { stack: "acme/prod" }],
])("pulumi %s", (line, expected) => {
  expect(parseCommand(line.split(" "))).toMatchObject(expected);
});

test("another command is not known", () => {
  expect(parseCommand(["import", "constructor"])).toBeUndefined();
});
