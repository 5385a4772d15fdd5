import { BaseSequencer } from 'vitest/node';

/**
 * The files that take long, in the order in which they start. Most wait out the product's own timers. Those that open a
 * line run five tests at once and take most of a core, so they are kept apart: together they would slow every test down,
 * and leave the cores idle afterwards.
 */
const SLOW = `
  schema/schema-changes
  duckdb/conformance runner/runner pipelines/recovery preflight/edits sample/sample read-replication alerts/alerts
  duckdb/cascade duckdb-pipeline several-hosts create-publication
  engine/failover wal-guard judge-all
  engine/outages moving-and-leaving update-pipeline
  postgres/conformance engine/random-history failover/failover run-preflight
  long-loads survival delete-pipeline seldom-sampling
  engine/crash update-source start-up compare-databases cluster-hosts
  engine/rows verification/verification desired-state
  users-tables upkeep/upkeep monitoring/ingests read-publication transports
`
  .trim()
  .split(/\s+/);

function rank({ moduleId }) {
  const index = SLOW.findIndex((name) => moduleId.endsWith(`/${name}.pg.test.ts`));
  return index < 0 ? SLOW.length : index;
}

/** A fresh clone has no record of durations, so Vitest would go by size and end with one slow file running alone. */
export class SlowestFirst extends BaseSequencer {
  async sort(files) {
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}
