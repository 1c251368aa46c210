// Which item of a list stands for which during a merge, and in what order they end up.
import { isObject } from "../model/json";
import type { Json } from "../model/json";
import type { Path } from "../model/path";
import { ruleForItem } from "./decide";
import { pairBySimilarity, traitsOf } from "./similarity";
import type { Traits } from "./similarity";
import { interleave, listOf, sameOrder, stepsOf } from "./lists";
import type { ListShape } from "./lists";
import type { Context } from "./context";
import type { Position, Versions } from "./position";
import { idByContent } from "./record-address";
import type { AddressedStep } from "./record-address";

/** The items of each version of a list, in order. The same id in two versions means the same item. */
export type Steps = Record<keyof Versions, Map<string, AddressedStep>>;

export function alignByKey({ desired, last, observed, live }: Versions, shape: ListShape): Steps {
  const steps = (list: Json | undefined) => stepsOf(list, shape, live);
  return { desired: steps(desired), last: steps(last), observed: steps(observed), live: steps(live) };
}

interface Item {
  id: string;
  readonly index: number;
  readonly item: Json;
  readonly traits: Traits;
}

/** Gives each item the id of the earlier one that it is most like. */
function inheritIds(items: readonly Item[], earlier: readonly Item[], byPosition = true): void {
  const traits = (list: readonly Item[]) => list.map((item) => item.traits);
  pairBySimilarity(traits(items), traits(earlier), byPosition).forEach((at, index) => {
    const [item, counterpart] = [items[index], earlier[at]];
    if (item && counterpart) item.id = counterpart.id;
  });
}

const notIn = (others: readonly Item[]) => {
  const ids = new Set(others.map(({ id }) => id));
  return ({ id }: Item) => !ids.has(id);
};

/** For a list without keys. Undefined if it is best taken as one value. */
export function alignBySimilarity(context: Context, versions: Versions, position: Position): Steps | undefined {
  const { rules, findings, noLastApplied } = context;
  const liveItems = listOf(versions.live);
  if (liveItems.length === 0 || ![...listOf(versions.desired), ...liveItems].every(isObject)) return undefined;
  const managers = findings.managersAt(position);
  if (rules.find(position.path, true, managers)) return undefined;
  const isLeftToOthers = (item: Json, index: number) => ruleForItem(context, position, item, index) !== undefined;
  const newlyDeclared = versions.last === undefined && !noLastApplied;
  if (newlyDeclared && !liveItems.some(isLeftToOthers)) return undefined;

  const ignored = (path: Path) => rules.find(path, true, managers) !== undefined;
  const itemsOf = (version: keyof Versions): Item[] =>
    listOf(versions[version]).map((item, index) => {
      const traits = traitsOf(item, [...position.path, { id: `${index}`, index, item }], ignored);
      return { id: `${version} ${index}`, index, item, traits };
    });
  const [desired, last, observed, live] = [itemsOf("desired"), itemsOf("last"), itemsOf("observed"), itemsOf("live")];
  inheritIds(observed, last);
  inheritIds(live, observed);
  inheritIds(desired, last);
  // An item that is new to the program may be in the cluster already.
  const fromServer = observed.filter(notIn(last));
  const unclaimed = live.filter(notIn([...desired, ...fromServer]));
  const added = desired.filter(notIn(last));
  inheritIds(
    added,
    unclaimed.filter(({ item, index }) => !isLeftToOthers(item, index)),
    noLastApplied,
  );
  // On adoption, that includes the items that a rule would otherwise leave to others.
  if (noLastApplied) inheritIds(added.filter(notIn(live)), live.filter(notIn(desired)), false);

  const formerIndexes = new Map(last.map(({ id, index }) => [id, `${index}`]));
  const undeclared = new Set(live.filter(notIn(desired)).map(({ id }) => id));
  const steps = (items: readonly Item[]) =>
    new Map(
      items.map(({ id, index, item }): [string, AddressedStep] => {
        const recordId = undeclared.has(id) ? idByContent(item) : undefined;
        return [id, { id: `${index}`, index, item, recordId, formerId: formerIndexes.get(id) ?? idByContent(item) }];
      }),
    );
  return { desired: steps(desired), last: steps(last), observed: steps(observed), live: steps(live) };
}

/** The order of the declared items: as the program has it, as an apply sends it, and as the cluster should end up. */
export function orderItems(context: Context, steps: Steps, position: Position, shape: ListShape) {
  const { rules, schema, findings, noLastApplied } = context;
  const ids = (version: keyof Steps) => [...steps[version].keys()];
  const [written, live] = [ids("desired"), ids("live")];
  const inOrderOf = (model: string[]) =>
    interleave(
      model.filter((id) => steps.desired.has(id)),
      written,
    );
  const reorderedInProgram = !noLastApplied && !sameOrder(written, ids("last"));
  const expected = noLastApplied || reorderedInProgram ? written : inOrderOf(ids("observed"));
  if (sameOrder(expected, live)) return { written, sent: written, expected };

  const ignored = rules.find(position.path, true, findings.managersAt(position)) !== undefined;
  const isSet = shape.keys === "value";
  const programWins = reorderedInProgram && (!isSet || schema.isVerbatim(position.path));
  if ((ignored || isSet) && !programWins) return { written, sent: inOrderOf(live), expected: inOrderOf(live) };

  const reorderedInCluster = !noLastApplied && (!reorderedInProgram || !sameOrder(ids("observed"), live));
  const cause = reorderedInCluster && !ignored && !isSet ? "drift" : "program";
  findings.change(position, { cause, foreign: reorderedInCluster, order: true });
  return { written, sent: written, expected };
}
