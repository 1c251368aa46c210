import * as pulumi from "@pulumi/pulumi";
import { leaksIn } from "../support/leaks";
import { image, running, shell } from "../support/node";

test("a failing Job's log and last words are masked, where it prints a part of a secret or encodes it", async () => {
  const password = "swordfishtrombone";
  const script = `p=\${URL#*shop:}; p=\${p%@*}
    echo "password $p refused" | tee /dev/termination-log
    printf 'shop:%s' $p | base64
    printf 'the address that this Job was given, which is long enough to be wrapped, is %s' $URL | base64
    exit 1`;
  const env = [{ name: "URL", value: pulumi.interpolate`postgres://shop:${pulumi.secret(password)}@db/shop` }];
  const container = { name: "app", image: image(), command: shell(script), env };
  const spec = { backoffLimit: 0, template: { spec: { restartPolicy: "Never", containers: [container] } } };
  const { stack } = await running([]);
  const error = await stack
    .declare({ apiVersion: "batch/v1", kind: "Job", metadata: { name: "migrate" }, spec })
    .up()
    .catch((thrown) => thrown);

  expect(error.message).toMatch(/\| password \[secret\] refused\n {2}\| \[secret\]\n {2}\| \[secret\]$/);
  const shown = JSON.stringify([error.message, error.reasons, stack.said, stack.reported]) + stack.plainState();
  expect(leaksIn(shown, { password })).toEqual([]);
  expect(error.reasons.join()).not.toContain("  | ");
});
