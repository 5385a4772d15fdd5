/** An SVG path in a box of 100 by 100, with `top` at its upper edge. It breaks at each gap. */
export function sparklinePath(values: (number | null)[], top: number): string {
  const lastIndex = Math.max(values.length - 1, 1);
  return values
    .map((value, index) => {
      if (value === null) return '';
      const point = `${((index / lastIndex) * 100).toFixed(1)} ${(100 - (value / top) * 100).toFixed(1)}`;
      // A stroke of no length still draws its round cap, so a lone sample is a dot.
      return typeof values[index - 1] === 'number' ? `L${point}` : `M${point}h0`;
    })
    .join('');
}

const FEWEST_STEPS = 8;

/** Leaves out the time before the first sample, or a new pipeline's line would be a speck at the edge. */
export function sinceFirstSample(values: (number | null)[]): (number | null)[] {
  const first = values.findIndex((value) => value !== null);
  return values.slice(Math.max(0, Math.min(first, values.length - FEWEST_STEPS)));
}
