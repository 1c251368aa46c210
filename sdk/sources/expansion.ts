// Thirty objects that each hold the one before twice are a billion values once written out. This measures an input
// without writing it out.
import * as pulumi from "@pulumi/pulumi";
import { isContainer, MAX_DEPTH, UserError } from "../../core/model";

/** How much sharing may add to one input, counting a value as its text plus 64 bytes. */
const MAX_ADDED = 256 * 2 ** 20;

type Pending = pulumi.Output<unknown> | Promise<unknown>;
const isPending = (value: unknown): value is Pending => pulumi.Output.isInstance(value) || value instanceof Promise;
const isData = (value: unknown): value is object =>
  isContainer(value) && !ArrayBuffer.isView(value) && !pulumi.Resource.isInstance(value);
const ownSize = (value: unknown) => 64 + (typeof value === "string" ? value.length : 0);

/** `open` gives the value of an Output or a Promise. */
export async function refuseEndlessExpansion(
  input: unknown,
  what: string,
  open: (pending: Pending) => Promise<unknown>,
): Promise<void> {
  const children = new Map<unknown, unknown[]>();
  const waiting: [Pending, number][] = [];
  let [stored, shared] = [0, false];
  const visit = (value: unknown, depth: number): void => {
    stored += ownSize(value);
    if (typeof value !== "object" || depth > MAX_DEPTH + 1) return;
    if (children.has(value)) {
      shared = true;
    } else if (isPending(value)) {
      children.set(value, []);
      waiting.push([value, depth]);
    } else if (isData(value)) {
      const inside = Object.values(value);
      children.set(value, inside);
      for (const child of inside) visit(child, depth + 1);
    }
  };
  visit(input, 0);
  while (waiting.length > 0) {
    const opening = waiting.splice(0).map(async ([pending, depth]) => {
      const inner = await open(pending);
      children.set(pending, [inner]);
      visit(inner, depth);
    });
    await Promise.all(opening);
  }
  if (!shared) return;

  const sizes = new Map<unknown, number>();
  const expandedSize = (value: unknown): number => {
    const inside = children.get(value);
    if (!inside) return ownSize(value);
    const known = sizes.get(value);
    if (known !== undefined) return known;
    // A cycle counts as nothing here. Copying it fails on its depth.
    sizes.set(value, 0);
    const size = inside.reduce<number>((sum, child) => sum + expandedSize(child), ownSize(value));
    sizes.set(value, size);
    return size;
  };
  if (expandedSize(input) - stored > MAX_ADDED) {
    throw new UserError(
      `${what} uses the same objects in so many places that it would expand by more than ${MAX_ADDED / 2 ** 20} MiB. Share fewer of them, or use several resources.`,
    );
  }
}
