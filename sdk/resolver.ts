// The only code that looks inside Outputs. `apply` would not do: one unknown value would make a whole set unknown,
// and one secret would hide all of its plan.
import * as pulumi from "@pulumi/pulumi";
import { MAX_DEPTH, setField, UNKNOWN, UserError } from "../core/model";
import type { Json, JsonObject, Pointer } from "../core/model";
import { refuseEndlessExpansion } from "./sources/expansion";

/** Members that every Output has, and that Pulumi's own dynamic resources and lifted properties use. */
interface OutputInternals {
  readonly isKnown: Promise<boolean>;
  readonly isSecret: Promise<boolean>;
  promise(withUnknowns: boolean): Promise<unknown>;
}

export interface Resolved {
  /** With `UNKNOWN` for what a preview does not know. */
  readonly value: Json | undefined;
  readonly secrets: Pointer[];
}

function invalid(what: string, pointer: Pointer, problem: string): UserError {
  const path = pointer.slice(0, 12).map((key) => (typeof key === "number" ? `[${key}]` : `.${key}`));
  return new UserError(`${what}${path.join("")} ${problem}`);
}

/** Turns Inputs into plain data, noting what is secret, what is unknown and what it depends on. */
export class Resolver {
  /** Outputs with no value of interest, which carry the dependencies of those that were resolved. */
  readonly dependencies: pulumi.Output<boolean>[] = [];
  sawUnknown = false;

  /** `what` names the input in errors. */
  async resolve(input: unknown, what: string): Promise<Resolved> {
    await refuseEndlessExpansion(input, what, async (pending) =>
      pulumi.Output.isInstance(pending) ? (await peek(pending)).inner : pending,
    );
    const secrets: Pointer[] = [];
    const later: Promise<void>[] = [];
    const root: JsonObject = {};

    const copy = (value: unknown, parent: object, key: string | number, pointer: Pointer): void => {
      const put = (result: Json) => setField(parent as JsonObject, `${key}`, result);
      if (pulumi.Output.isInstance(value) || value instanceof Promise) {
        const waiting = this.open(value).then(({ inner, secret }) => {
          if (secret) secrets.push(pointer);
          copy(inner, parent, key, pointer);
        });
        // Awaited below, in turn. Until then a failure must not count as unhandled.
        waiting.catch(() => undefined);
        later.push(waiting);
      } else if (pulumi.isUnknown(value)) {
        this.sawUnknown = true;
        put(UNKNOWN);
      } else if (typeof value === "string" && value.includes("Calling [toString] on an [Output<T>]")) {
        throw invalid(what, pointer, "has an Output inside a plain string. Build the string with pulumi.interpolate.");
      } else if (value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value)) {
        put(value as Json);
      } else if (value instanceof Date) {
        put(value.toISOString());
      } else if (pulumi.Resource.isInstance(value)) {
        throw invalid(what, pointer, "is a resource. Pass one of its outputs, such as its name.");
      } else if (pointer.length > MAX_DEPTH) {
        throw invalid(what, pointer, `is nested more than ${MAX_DEPTH} deep. Check it for a cycle.`);
      } else if (Array.isArray(value)) {
        // `condition ? item : undefined` leaves the item out.
        const items = value.filter((item) => item !== undefined);
        const list: Json[] = items.map(() => null);
        put(list);
        items.forEach((item, index) => copy(item, list, index, [...pointer, index]));
      } else if (Object.prototype.toString.call(value) === "[object Object]") {
        const map: JsonObject = {};
        put(map);
        for (const [name, item] of Object.entries(value as object)) copy(item, map, name, [...pointer, name]);
      } else if (value !== undefined) {
        throw invalid(
          what,
          pointer,
          "is not JSON data. Use a string, a finite number, a boolean, an array or a plain object.",
        );
      }
    };

    copy(input, root, "value", []);
    for (const waiting of later) await waiting;
    // Outputs resolve in any order, and the state must not depend on which.
    return { value: root.value, secrets: secrets.sort((a, b) => (a.join() < b.join() ? -1 : 1)) };
  }

  private async open(value: pulumi.Output<unknown> | Promise<unknown>): Promise<{ inner: unknown; secret: boolean }> {
    if (!pulumi.Output.isInstance(value)) return { inner: await value, secret: false };
    this.dependencies.push(value.apply(() => true));
    return peek(value);
  }
}

/** An Output's value, or `pulumi.unknown` in its place. */
export async function peek(output: pulumi.Output<unknown>): Promise<{ inner: unknown; secret: boolean }> {
  const internals = output as unknown as OutputInternals;
  const [value, known, secret] = await Promise.all([internals.promise(true), internals.isKnown, internals.isSecret]);
  return { inner: known || pulumi.containsUnknowns(value) ? value : pulumi.unknown, secret };
}
