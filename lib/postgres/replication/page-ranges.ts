const startOf = (page: number): string => `'(${Math.floor(page).toString()},0)'::tid`;

/** A condition for the rows on the pages from `first` to just before `end`. */
export const pagesBetween = (first: number, end: number): string =>
  `ctid >= ${startOf(first)} and ctid < ${startOf(end)}`;

/** Conditions that split a table's pages evenly. The last is open, though no row beyond the count can be visible. */
export function pageRanges(pages: number, count: number): (string | undefined)[] {
  if (count === 1) return [undefined];
  const edge = (index: number): number => (pages * index) / count;
  return Array.from({ length: count }, (_, index) =>
    index === count - 1 ? `ctid >= ${startOf(edge(index))}` : pagesBetween(edge(index), edge(index + 1)),
  );
}
