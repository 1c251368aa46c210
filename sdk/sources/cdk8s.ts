// Reads a construct tree through its shape alone, so that cdk8s need not be installed by those who do not use it.
import { setImmediate as nextTurn } from "node:timers/promises";
import { UserError } from "../../core/model";
import { requireSome, toSources } from "../../core/sources";
import type { Source } from "../../core/sources";
import type { Resolver } from "../resolver";
import { fillTokens } from "./tokens";

interface Construct {
  readonly node: {
    readonly path: string;
    readonly scopes: Construct[];
    readonly dependencies: Construct[];
    findAll(): Construct[];
    validate(): string[];
  };
}
interface ApiObject extends Construct {
  toJson(): unknown;
}

const isApiObject = (construct: Construct): construct is ApiObject => Symbol.for("cdk8s.ApiObject") in construct;
const objectsUnder = (construct: Construct) => construct.node.findAll().filter(isApiObject);
const dependenciesOf = ({ node }: Construct) =>
  node.scopes.flatMap((scope) => scope.node.dependencies).flatMap(objectsUnder);

/** What has been given to a `Manifests`. A dependency among it is that resource's to deploy. */
const given = new WeakSet<Construct>();

export async function readConstructs(input: unknown, resolver: Resolver): Promise<Source[]> {
  const root = input as Construct;
  if (typeof root?.node?.findAll !== "function")
    throw new UserError("cdk8s must be a cdk8s App or Chart. Pass the construct itself.");
  given.add(root);
  // The rest of the program may add to the tree, or hand other charts to other resources.
  await nextTurn();
  const errors = root.node.findAll().flatMap(({ node }) => node.validate().map((error) => `${node.path}: ${error}`));
  if (errors.length > 0) throw new UserError(`cdk8s found the chart invalid:\n${errors.join("\n")}`);

  const stages = new Map<ApiObject, number>();
  const entered = new Set<ApiObject>();
  const isOurs = ({ node }: Construct) => [root, undefined].includes(node.scopes.findLast((scope) => given.has(scope)));
  const stageOf = (object: ApiObject): number => {
    const known = stages.get(object);
    if (known !== undefined) return known;
    if (entered.has(object))
      throw new UserError(`cdk8s ${object.node.path} depends on itself. Remove one addDependency from the cycle.`);
    entered.add(object);
    // A chart that depends on its own child means everything else in it.
    const before = dependenciesOf(object).filter(
      (other) =>
        isOurs(other) &&
        !object.node.scopes.some((scope) =>
          scope.node.dependencies.some((target) => [object, other].every((one) => one.node.scopes.includes(target))),
        ) &&
        other !== object,
    );
    const stage = before.reduce((latest, other) => Math.max(latest, stageOf(other) + 1), 0);
    stages.set(object, stage);
    return stage;
  };
  objectsUnder(root).filter(isOurs).forEach(stageOf);

  const sources = [...stages].map(async ([object, stage]) => {
    const origin = `cdk8s ${object.node.path}`;
    const { value, secrets } = await resolver.resolve(fillTokens(object.toJson()), origin);
    return toSources(value, origin, secrets).map((source) => ({ ...source, stage }));
  });
  return requireSome((await Promise.all(sources)).flat(), "`cdk8s`");
}
