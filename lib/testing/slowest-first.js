import { BaseSequencer } from 'vitest/node';

/** Files that take long however small they are, mostly because they wait out the product's own timers. */
const SLOW =
  /(schema-changes|outages|cascade|sample|runner|several-hosts|conformance|crash|judge-all|duckdb-pipeline|users-rules|long-loads|random-history|recovery|edits)\.pg\.test/;

/** A fresh clone has no record of durations, so Vitest would go by size and end with one slow file running alone. */
export class SlowestFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => (SLOW.test(moduleId) ? 0 : 1);
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}
