import { job } from "../support/manifests";
import { image, running, shell } from "../support/node";
import { failureOf } from "../support/failure";

const container = (name, script, more = {}) => ({ name, image: image(), command: shell(script), ...more });
const task = (script, spec, pod = {}) =>
  job({
    spec: { ...spec, template: { spec: { restartPolicy: "Never", containers: [container("app", script)], ...pod } } },
  });

async function run(manifest) {
  const { stack } = await running([], { giveUpAfter: 3, timeout: 3600 });
  const error = await failureOf(stack.declare(manifest));
  return { error, attempts: stack.said.filter((line) => line.includes("an attempt failed")) };
}

test.concurrent("each failed attempt is told, and the retries outlast giveUpAfter", async () => {
  const { error, attempts } = await run(task("echo locked; exit 3", { backoffLimit: 1 }));
  expect(attempts).toEqual(Array(2).fill(expect.stringMatching(/^Job .*: container app ended with exit code 3$/)));
  expect(error).toMatch(
    /^Job \w+\/task: failed: BackoffLimitExceeded.* and 1 more: container app ended with exit code 3/,
  );
  expect(error).toMatch(/\| locked$/);
});

test.concurrent.each([1, 2])(
  "a Job that restarts in place has its log, though its pod is deleted after %i restarts",
  async (backoffLimit) => {
    const { error, attempts } = await run(
      task("echo locked; sleep 2; exit 3", { backoffLimit }, { restartPolicy: "OnFailure" }),
    );
    expect(attempts.length).toBeGreaterThanOrEqual(backoffLimit);
    expect(error).toMatch(/BackoffLimitExceeded.*exit code 3[^]*\| locked$/);
  },
);

test.concurrent("a Job that misses its deadline has its log", async () => {
  const { error } = await run(task("trap exit TERM; echo copying; sleep 600 & wait", { activeDeadlineSeconds: 25 }));
  expect(error).toMatch(/DeadlineExceeded[^]*\| copying$/);
});

test.concurrent("a sidecar that was stopped is not blamed for the container that failed", async () => {
  const sidecar = container("proxy", "trap 'exit 143' TERM; echo proxying; sleep 600 & wait", {
    restartPolicy: "Always",
  });
  const { error } = await run(task("echo bad input; exit 2", { backoffLimit: 0 }, { initContainers: [sidecar] }));
  expect(error).toMatch(/container app ended with exit code 2[^]*\| bad input$/);
  expect(error).not.toMatch(/proxy|code 143/);
});

test.concurrent("a Job whose image cannot be pulled is given up", async () => {
  const { error } = await run(job({ image: image(9) }));
  expect(error).toMatch(/giveUpAfter.*cannot pull/);
});
