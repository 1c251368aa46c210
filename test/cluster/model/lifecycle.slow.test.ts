// Random renames, moves, removals, rules, secrets and runs that are cut short, on the real API server.
// MODEL_STEPS and MODEL_SEED choose another run; `npm run test:model` is the long one.
import fc from "fast-check";
import { marksOf } from "../../../core/model/marks";
import { describeRef } from "../../../core/model/object";
import { eventually } from "../../support/cluster";
import { configMap } from "../../support/manifests";
import { CONTAINER_OF, emptyProgram, IDS, nameOf, World } from "../../support/model-world";
import { deployed } from "../../support/stack";

const STEPS = Number(process.env.MODEL_STEPS ?? 200);
const SEED = Number(process.env.MODEL_SEED ?? 1);
const EPISODE = 200;

const pick = (...values) => fc.constantFrom(...values);
const [id, slot] = [pick(...IDS), pick(0, 1, 2)];
const place = pick(0, 0, 1, 1, 2, "alone", undefined, undefined);
const rarely = pick(false, false, false, true);
const weighted = (weight, fields) => ({ weight, arbitrary: fc.record(fields) });

/** Each edit changes the program in place. `index` is the number of the step. */
const EDITS = {
  place: (program, { id, place }) => (program.places[id] = place),
  rename: (program, { slot }, index) => (program.names[slot] = `set${index}`),
  remove(program, { slot, retain }) {
    for (const id of IDS.filter((id) => program.places[id] === slot)) {
      delete program.places[id];
      // As our own errors advise.
      if (retain) program.retain[id] = true;
    }
  },
  protect: (program, { slot, on }) => (program.protect[slot] = on),
  rule: (program, { option, id, on }) => (program[option][id] = on),
  secret: (program, { id, on }, index) => (program.secrets[id] = on ? `v${index}` : undefined),
};

const step = fc.oneof(
  weighted(12, { edit: pick("place"), id, place }),
  weighted(3, { edit: pick("rename"), slot }),
  weighted(2, { edit: pick("remove"), slot, retain: fc.boolean() }),
  weighted(1, { edit: pick("protect"), slot, on: rarely }),
  weighted(3, { edit: pick("rule"), option: pick("retain"), id, on: rarely }),
  weighted(3, { edit: pick("rule"), option: pick("allowDestroy"), id, on: pick(true, true, false) }),
  weighted(6, { edit: pick("secret"), id: pick("config", "web", "password", "database"), on: fc.boolean() }),
  weighted(8, {
    run: pick("up", "up", "up", "up", "converge", "converge", "target", "kill", "kill", "fail", "cancel", "destroy"),
    /** Picks the resource that is targeted, killed or made to fail. */
    nth: fc.nat(20),
    othersAct: rarely,
    /** The state cannot be decrypted when the passphrase was typed at a prompt. */
    decryptable: fc.boolean(),
    /** After a refusal or a kill, the program goes back to the last that worked. */
    revert: pick(true, true, false),
  }),
);

const episodes = fc.sample(fc.array(step, { minLength: EPISODE, maxLength: EPISODE }), {
  seed: SEED,
  numRuns: Math.ceil(STEPS / EPISODE),
});

/** Runs one command, and returns its error, if any. The operator installs Tenant's CRD while an up waits for it. */
async function perform(world, stack, { run, nth }) {
  const names = Object.keys(stack.program);
  const name = names[nth % names.length];
  if (run === "fail") stack.program.failing = { objects: [{ ...configMap("invalid"), dta: {} }] };
  if (run === "cancel") {
    const { cancellation } = stack;
    setTimeout(() => cancellation.abort(), nth * 3);
  }
  const options = { target: { target: [name] }, kill: { killAt: name }, fail: { continueOnError: true } }[run];

  let over = false;
  const operator = eventually(() =>
    expect(over || stack.reported.some(({ kind }) => kind === "Tenant")).toBe(true),
  ).then(async () => {
    if (over || world.tenantsServed) return;
    world.tenantsServed = true;
    await world.space.create(world.tenantCrd);
  });
  const error = await (run === "destroy" ? stack.destroy() : stack.up(options)).then(
    () => undefined,
    (thrown) => thrown,
  );
  over = true;
  await operator;
  return error;
}

/** The resource of the state whose owner label the object has, and whether it is protected now. */
function holderOf(live, state, program) {
  const [name, resource] = [...state].find(([, { id }]) => id === marksOf(live).owner) ?? [];
  return { stays: name in program, protect: (program[name] ?? resource)?.protect === true };
}

function expectNothingLost({ before, after, state, declared, program, stack, run }) {
  const shown = stack.reported
    .filter(({ action }) => action === "delete")
    .flatMap((plan) => [describeRef(plan), ...(plan.dependents ?? [])]);
  for (const [id, live] of Object.entries(before)) {
    if (after[id]?.metadata.uid === live.metadata.uid) continue;
    const container = CONTAINER_OF[id];
    const reasons = {
      declared: run !== "destroy" && id in declared,
      retained: program.retain[id] === true,
      // A destroy does not run the program, so it knows only the protection of the last up.
      protected: holderOf(live, state, run === "destroy" ? {} : stack.program).protect,
      "someone else's": id === "theirs" && run !== "destroy" && !program.allowDestroy.namespace,
      "pruned with its owner":
        id === "owned" &&
        run !== "destroy" &&
        after.crd &&
        !program.allowDestroy.database &&
        holderOf(before[container], state, stack.program).stays,
      // The plan lists what goes with an object, and not what goes with that in turn.
      "not in the plan": !shown.includes(nameOf(live)) && !(id === "owned" && !after.crd),
    };
    expect({ gone: id, though: Object.keys(reasons).filter((reason) => reasons[reason]) }).toEqual({
      gone: id,
      though: [],
    });
  }
}

function expectNoSecret(stack, error) {
  const plainState = stack.plainState();
  expect(JSON.stringify([stack.reported, stack.said, error?.message, plainState])).not.toMatch(/hunter2|aHVudGVyM/);
}

test.each(episodes.map((steps, index) => [index, steps]))(`seed ${SEED}, episode %i`, async (_index, steps) => {
  const { space, stack } = await deployed([], { adopt: true });
  const world = new World(space);
  let [program, working, before] = [emptyProgram(), emptyProgram(), {}];
  const history = [];

  async function command(step) {
    const { run } = step;
    // Pulumi itself refuses to destroy a protected resource.
    if (run === "destroy" && [...stack.state.values()].some(({ protect }) => protect)) return;
    if (step.othersAct) await world.othersAct(before);
    const declared = world.declared(program, before);
    world.configure(stack, program, declared);
    const state = new Map(stack.state);
    Object.assign(stack, {
      reported: [],
      said: [],
      decryptable: step.decryptable,
      cancellation: new AbortController(),
    });
    const error = await perform(world, stack, step);
    history.push({ run, declared, error: error?.message, program: JSON.stringify({ ...program, places: undefined }) });

    const after = await world.alive();
    expectNothingLost({ before, after, state, declared, program, stack, run });
    expect(error?.message ?? "").not.toContain("failed unexpectedly");
    if (!error && (run === "up" || run === "converge")) {
      expect(Object.keys(after)).toEqual(expect.arrayContaining(Object.keys(declared)));
      if (run === "converge") expect((await stack.preview()).filter(({ action }) => action !== "none")).toEqual([]);
      working = structuredClone(program);
    } else if (error && step.revert) {
      program = structuredClone(working);
    }
    expectNoSecret(stack, error);
    for (const id of ["namespace", "crd"]) if (before[id] && !after[id]) world.generation[id]++;
    before = after;
  }

  try {
    for (const [index, step] of steps.entries()) {
      if (step.edit) EDITS[step.edit](program, step, index);
      else await command(step);
    }
  } catch (error) {
    const last = history.slice(-4).map((entry) => JSON.stringify(entry));
    throw new Error(`After ${last.join("\n")}\n${error.message}`, { cause: error });
  } finally {
    await world.cleanUp();
  }
});
