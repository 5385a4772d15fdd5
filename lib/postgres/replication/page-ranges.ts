/** Conditions that split a table's pages evenly. The last is open, though no row beyond the count can be visible. */
export function pageRanges(pages: number, count: number): (string | undefined)[] {
  if (count === 1) return [undefined];
  const edge = (index: number): string => `'(${Math.floor((pages * index) / count).toString()},0)'::tid`;
  return Array.from({ length: count }, (_, index) =>
    index === count - 1 ? `ctid >= ${edge(index)}` : `ctid >= ${edge(index)} and ctid < ${edge(index + 1)}`,
  );
}
