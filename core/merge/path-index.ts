import type { Path, Step } from "../model/path";

interface Node<T> {
  readonly here: T[];
  readonly below: T[];
  readonly children: Map<string, Node<T>>;
}

const newNode = <T>(): Node<T> => ({ here: [], below: [], children: new Map() });
const idOf = (step: Step) => (typeof step === "string" ? `.${step}` : `[${step.id}`);

/** Finds things by path without going through them all: one ConfigMap can have thousands of changes. */
export class PathIndex<T> {
  private readonly root = newNode<T>();

  constructor(items: readonly T[], pathOf: (item: T) => Path) {
    for (const item of items) {
      let node = this.root;
      for (const id of pathOf(item).map(idOf)) {
        node.below.push(item);
        const child = node.children.get(id) ?? newNode<T>();
        node.children.set(id, child);
        node = child;
      }
      node.here.push(item);
    }
  }

  /** What is at this path, around it or inside it. */
  overlapping(path: Path): T[] {
    let found: T[] = [];
    let node: Node<T> | undefined = this.root;
    for (const step of path) {
      found = found.concat(node.here);
      node = node.children.get(idOf(step));
      if (!node) return found;
    }
    return found.concat(node.here, node.below);
  }
}
