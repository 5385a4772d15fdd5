import { Counter, Gauge, Registry } from 'prom-client';
import { LAG_STEPS } from '@/lib/model/monitoring/api';
import { nameKinds, FILE_TYPES } from '@/lib/model/pipelines/destinations-api';
import { PIPELINE_STATES, SLOT_STATUSES, TABLE_STATES } from '@/lib/model/states';
import type { Readings } from './gather-readings';

type Labels = Record<string, string>;
/** Null is unknown, and leaves the series out. */
type Value = number | boolean | null;
type Define<Subject> = (name: string, help: string, read: (subject: Subject) => Value | [Labels, Value][]) => void;

/** Gives a function that defines one gauge across all of `subjects`. */
function gauges<Subject>(
  registry: Registry,
  subjects: Subject[],
  labelsOf: (subject: Subject) => Labels,
): Define<Subject> {
  return (name, help, read) => {
    const series = subjects.flatMap((subject) => {
      const reading = read(subject);
      const parts: [Labels, Value][] = Array.isArray(reading) ? reading : [[{}, reading]];
      return parts.flatMap(([more, value]) =>
        value === null ? [] : [{ labels: { ...labelsOf(subject), ...more }, value }],
      );
    });
    // A gauge with no labels would start at zero.
    if (series.length === 0) return;
    const labelNames = Object.keys(series[0]?.labels ?? {});
    const gauge = new Gauge({ name: `tailrace_${name}`, help, labelNames, registers: [registry] });
    for (const { labels, value } of series) gauge.set(labels, Number(value));
  };
}

function seconds(ms: number | null | undefined): number | null {
  return typeof ms === 'number' ? ms / 1000 : null;
}

function oneOf(label: string, all: readonly string[], present: string): [Labels, Value][] {
  return all.map((one) => [{ [label]: one }, one === present]);
}

function writeSources(registry: Registry, { sources }: Readings): void {
  const gauge = gauges(registry, sources, ({ name }) => ({ source: name }));
  gauge(
    'source_up',
    'Whether the source could be read for this scrape, or at its last sample if it is resting.',
    ({ isUp }) => isUp,
  );
  gauge('source_last_sample_timestamp_seconds', 'When a runner last recorded a sample of the source.', (source) =>
    seconds(source.sampledAt?.getTime()),
  );
  gauge('source_sample_interval_seconds', 'The longest time between two samples of the source.', (source) =>
    seconds(source.sampleEveryMs),
  );
}

function writePipelines(registry: Registry, { pipelines }: Readings): void {
  const labelsOf = ({ name, sourceName }: Readings['pipelines'][number]): Record<string, string> => ({
    source: sourceName,
    pipeline: name,
  });
  const ofAll = gauges(registry, pipelines, labelsOf);
  // A move that is finished has no live tables, and no slot to budget.
  const gauge = gauges(
    registry,
    pipelines.filter(({ state }) => state !== 'finished'),
    labelsOf,
  );
  ofAll('pipeline_info', "Always 1, with the pipeline's ID and its destination's type.", ({ id, destination }) => [
    [{ pipeline_id: id, destination: destination.type }, 1],
  ]);
  ofAll('pipeline_state', 'Whether the pipeline is in that state.', ({ state }) =>
    oneOf('state', PIPELINE_STATES, state),
  );
  gauge('pipeline_caught_up', 'Whether nothing is waiting to sync.', ({ caughtUp }) => caughtUp);
  gauge('pipeline_tables', 'Tables in that state.', ({ tableCounts }) =>
    TABLE_STATES.map((state) => [{ state }, tableCounts[state]]),
  );
  gauge('pipeline_wal_budget_bytes', 'WAL that each of its slots may retain.', ({ walBudget }) => walBudget.bytes);
  gauge('pipeline_wal_budget_used_bytes', 'WAL that the furthest behind of its slots retains.', ({ walBudget }) =>
    walBudget.bytes === null ? null : walBudget.usedBytes,
  );
  gauge('pipeline_wal_budget_enforced', 'Whether a runner drops a slot that is past the budget.', ({ walBudget }) =>
    walBudget.basis === 'unknown' ? null : walBudget.isEnforced,
  );
  // A silent process may have merged its batches since. Those of a stopped one go on ageing.
  gauge(
    'pipeline_oldest_staged_age_seconds',
    `Age of the oldest change that is not yet in the ${nameKinds(FILE_TYPES)} file.`,
    ({ state, cascade }) => {
      if (!cascade || state === 'unknown') return null;
      if (cascade.oldestStagedAt) return seconds(Math.max(Date.now() - Date.parse(cascade.oldestStagedAt), 0));
      return cascade.stagedBatches === 0 ? 0 : null;
    },
  );
  gauge('pipeline_staged_bytes', 'Changes that are staged and not yet merged.', ({ state, cascade }) =>
    cascade && state !== 'unknown' ? cascade.stagedBytes : null,
  );
  if (pipelines.length === 0) return;
  const rows = new Counter({
    name: 'tailrace_pipeline_rows_applied_total',
    help: 'Row changes applied to the destination.',
    labelNames: ['source', 'pipeline'],
    registers: [registry],
  });
  for (const { sourceName, name, rowsApplied } of pipelines)
    rows.inc({ source: sourceName, pipeline: name }, rowsApplied);
}

function writeSlots(registry: Registry, { slots }: Readings): void {
  const gauge = gauges(registry, slots, ({ source, name, pipeline }) => ({ source, slot: name, pipeline }));
  const statuses = SLOT_STATUSES.filter((status) => status !== 'unknown');
  gauge('slot_status', 'Whether the slot has that status.', ({ status }) =>
    status === 'unknown' ? null : oneOf('status', statuses, status),
  );
  gauge('slot_connected', 'Whether a consumer is reading the slot.', ({ connected }) => connected);
  gauge('slot_waiting_to_sync_bytes', 'WAL that the consumer has not confirmed.', (slot) => slot.waitingToSyncBytes);
  gauge('slot_lag_seconds', 'Age of the oldest sampled WAL that is not confirmed.', ({ lagMs }) => seconds(lagMs));
  gauge(
    'slot_lag_is_lower_bound',
    'Whether that WAL was written while nothing was sampling, so that it may be older.',
    (slot) => (slot.lagMs === null ? null : slot.isLagLowerBound === true),
  );
  gauge('slot_retained_bytes', 'WAL that the source keeps for the slot.', ({ retainedBytes }) => retainedBytes);
  gauge(
    'slot_wal_retention_remaining_bytes',
    'WAL that can still be written before the slot is at its limit. +Inf with no limit.',
    ({ walRetentionRemainingBytes: remaining }) => (remaining === 'unlimited' ? Infinity : remaining),
  );
  gauge('slot_lost_in_seconds', 'Forecast: time until the slot is Unreserved or past its WAL budget.', ({ lostInMs }) =>
    seconds(lostInMs),
  );
  gauge('slot_caught_up_in_seconds', 'Forecast: time until its lag is gone.', (slot) => seconds(slot.caughtUpInMs));
  gauge('slot_last_check_in_age_seconds', 'Time since the consumer last checked in.', (slot) =>
    seconds(slot.lastCheckInMs),
  );
}

function writeReplicas(registry: Registry, { replicas }: Readings): void {
  const gauge = gauges(registry, replicas, ({ source, name, id }) => ({ source, replica: name, replica_id: id }));
  gauge('replica_connected', 'Whether the standby is connected.', ({ connected }) => connected);
  gauge('replica_lag_bytes', 'WAL that has not reached that step on the standby.', (replica) =>
    LAG_STEPS.map((step) => [{ step }, replica[`${step}LagBytes`]]),
  );
  gauge('replica_lag_seconds', 'How far that step on the standby is behind.', (replica) =>
    LAG_STEPS.map((step) => [{ step }, seconds(replica[`${step}LagMs`])]),
  );
}

function writeFindings(registry: Registry, readings: Readings): void {
  const { findings, channels } = readings;
  const finding = gauges(registry, findings, ({ code, severity, source, pipeline, slot, replica }) => ({
    code,
    severity,
    source,
    pipeline,
    slot: slot ?? '',
    replica_id: replica ?? '',
  }));
  finding('finding', 'Always 1, for as long as the finding stands.', () => 1);
  const whole = gauges(registry, [readings], () => ({}));
  whole('findings', 'Findings of that severity.', () =>
    ['info', 'warning', 'critical'].map((severity) => [
      { severity },
      findings.filter((one) => one.severity === severity).length,
    ]),
  );
  whole('alerts_last_check_timestamp_seconds', 'When a runner last checked for alerts.', ({ alertsCheckedAt }) =>
    seconds(alertsCheckedAt?.getTime()),
  );
  const channel = gauges(registry, channels, ({ name, id }) => ({ channel: name, channel_id: id }));
  channel('alert_channel_waiting_messages', 'Alerts that the channel has not yet accepted.', (one) => one.waitingCount);
}

/** A registry of its own each time, so that nothing outlives what it measures. */
export async function writeMetrics(readings: Readings): Promise<string> {
  const registry = new Registry();
  for (const write of [writeSources, writePipelines, writeSlots, writeReplicas, writeFindings])
    write(registry, readings);
  return registry.metrics();
}

export const METRICS_TYPE = Registry.PROMETHEUS_CONTENT_TYPE;
