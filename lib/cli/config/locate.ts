import { isAlias, isMap, isScalar, isSeq, type Document, type Node, type Pair } from 'yaml';

export interface Place {
  /** Of the last key or list item on the path that the file has. */
  offset: number;
  /** Undefined if the path goes further than the file does. */
  node: unknown;
}

/** Follows aliases, and the merge key `<<`, whose maps count only where the map itself lacks the key. */
function findPair(document: Document, node: unknown, key: PropertyKey): Pair | undefined {
  if (isAlias(node)) return findPair(document, node.resolve(document), key);
  if (isSeq(node)) return node.items.map((item) => findPair(document, item, key)).find(Boolean);
  if (!isMap(node)) return undefined;
  const named = (name: PropertyKey): Pair | undefined =>
    node.items.find((pair) => isScalar(pair.key) && pair.key.source === name);
  return named(key) ?? findPair(document, named('<<')?.value, key);
}

export function locate(document: Document, path: PropertyKey[]): Place {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const key of path) {
    const pair = typeof key === 'number' ? undefined : findPair(document, node, key);
    const next = isSeq(node) && typeof key === 'number' ? node.items[key] : pair?.value;
    offset = ((pair?.key ?? next) as Node | undefined)?.range?.[0] ?? offset;
    node = isAlias(next) ? next.resolve(document) : next;
  }
  return { offset, node };
}
