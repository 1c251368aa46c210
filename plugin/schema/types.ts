// Says TypeScript's types in the language of Pulumi's schema.
import ts from "typescript";
import { tokenOf } from "../components";

type TypeSpec = Record<string, unknown>;

export interface ObjectSpec {
  readonly properties: Record<string, TypeSpec>;
  readonly required: string[];
}

const ANY_MAP = { type: "object", additionalProperties: { $ref: "pulumi.json#/Any" } };
const capitalize = (word: string) => word.charAt(0).toUpperCase() + word.slice(1);
const isNamed = (type: ts.Type, ...names: string[]) => names.includes(type.getSymbol()?.name ?? "");

export class SchemaTypes {
  /** The named types that have been met, by token. */
  readonly named: Record<string, TypeSpec> = {};

  constructor(private readonly checker: ts.TypeChecker) {}

  /** The comment on a symbol, with its `@default`, as one paragraph. */
  describe(symbol: ts.Symbol): string {
    const defaults = symbol.getJsDocTags(this.checker).filter(({ name }) => name === "default");
    return [
      ts.displayPartsToString(symbol.getDocumentationComment(this.checker)),
      ...defaults.map(({ text }) => `Default: ${ts.displayPartsToString(text)}.`),
    ]
      .join(" ")
      .replace(/\s+/g, " ")
      .trim();
  }

  /** `owner` goes before the names of their enums. */
  object(properties: readonly ts.Symbol[], owner = ""): ObjectSpec {
    const entries = properties.map((property) => {
      const spec = this.spec(this.checker.getTypeOfSymbol(property), owner + capitalize(property.name));
      return [property.name, { ...spec, description: this.describe(property) }] as const;
    });
    const required = properties.filter(({ flags }) => !(flags & ts.SymbolFlags.Optional));
    return { properties: Object.fromEntries(entries), required: required.map(({ name }) => name) };
  }

  /** What a value may be once it is resolved: `Input<T>` and `Output<T>` are both `T`. */
  private alternatives(type: ts.Type): ts.Type[] {
    if (type.isUnion()) return type.types.flatMap((member) => this.alternatives(member));
    const wrapper = (type.isIntersection() ? type.types : [type]).find((part) =>
      isNamed(part, "Promise", "OutputInstance"),
    );
    if (wrapper) return this.argumentsOf(wrapper).flatMap((inner) => this.alternatives(inner));
    return type.flags & ts.TypeFlags.Undefined ? [] : [type];
  }

  private argumentsOf(type: ts.Type): readonly ts.Type[] {
    return this.checker.getTypeArguments(type as ts.TypeReference);
  }

  private spec(type: ts.Type, name: string): TypeSpec {
    const alternatives = [...new Set(this.alternatives(type))];
    if (alternatives.every((each) => each.isStringLiteral())) {
      const values = alternatives.map(({ value }) => value).sort();
      return this.define(name, { type: "string", enum: values.map((value) => ({ value })) });
    }
    // Python's SDK cannot send a list or an object that is one of several shapes, so only the fullest is offered.
    const fullest =
      alternatives.find((each) => this.checker.isArrayType(each)) ??
      alternatives.find((each) => each.isClassOrInterface());
    const specs = (fullest ? [fullest] : alternatives).map((each) => this.single(each, name));
    const [first, ...more] = new Map(specs.map((spec) => [JSON.stringify(spec), spec])).values();
    return first && more.length === 0 ? first : { oneOf: [first, ...more] };
  }

  private single(type: ts.Type, name: string): TypeSpec {
    const { checker } = this;
    if (type.flags & ts.TypeFlags.StringLike) return { type: "string" };
    if (type.flags & ts.TypeFlags.NumberLike) return { type: "number" };
    if (type.flags & ts.TypeFlags.BooleanLike) return { type: "boolean" };
    if (type.flags & ts.TypeFlags.NonPrimitive) return ANY_MAP;
    const item = checker.isArrayType(type) ? type.getNumberIndexType() : undefined;
    if (item) return { type: "array", items: this.spec(item, name) };
    const value = type.getStringIndexType();
    if (value)
      return value.flags & ts.TypeFlags.Any ? ANY_MAP : { ...ANY_MAP, additionalProperties: this.spec(value, name) };
    const symbol = type.getSymbol();
    if (!symbol || !type.isClassOrInterface())
      throw new Error(`${name} is ${checker.typeToString(type)}. Make it an interface, or list it in NOT_DATA.`);
    // Each language adds its own ending.
    const own = symbol.name.replace(/Args$/, "");
    const description = this.describe(symbol) || undefined;
    return this.define(own, { type: "object", description, ...this.object(type.getProperties(), own) });
  }

  private define(name: string, spec: TypeSpec): TypeSpec {
    this.named[tokenOf(name)] = spec;
    return { $ref: `#/types/${tokenOf(name)}` };
  }
}
