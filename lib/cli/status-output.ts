import type { Readings } from '@/lib/control/monitoring/metrics/gather-readings';
import { formatBytes, formatCount, formatCountOf } from '@/lib/model/format';
import type { PipelineSummary } from '@/lib/model/pipelines/api';
import { PIPELINE_STATE_LABELS, SEVERITY_LABELS, TABLE_STATE_LABELS } from '@/lib/model/state-labels';
import { TABLE_STATES } from '@/lib/model/states';
import { formatTable, printable } from './query-output';

type PipelineStatus = Pick<
  PipelineSummary,
  'id' | 'name' | 'sourceName' | 'state' | 'caughtUp' | 'slot' | 'tableCounts'
>;

export interface Status extends Pick<Readings, 'findings' | 'sources'> {
  status: 'ok' | 'warning' | 'critical';
  hasRunner: boolean;
  pipelines: PipelineStatus[];
}

export function summarizeStatus({ findings, sources, pipelines }: Readings, hasRunner: boolean): Status {
  const worst = (['critical', 'warning'] as const).find((one) => findings.some(({ severity }) => severity === one));
  // The store goes by silence, and so says Starting or Running for some seconds after the last runner has gone.
  const isDeserted = ({ state }: Pick<PipelineSummary, 'state'>): boolean =>
    !hasRunner && state !== 'stopped' && state !== 'finished';
  return {
    status: worst ?? (pipelines.some(isDeserted) ? 'warning' : 'ok'),
    hasRunner,
    findings,
    sources,
    pipelines: pipelines.map(({ id, name, sourceName, state, caughtUp, slot, tableCounts }) => ({
      id,
      name,
      sourceName,
      state: isDeserted({ state }) ? 'unknown' : state,
      caughtUp,
      slot,
      tableCounts,
    })),
  };
}

function pipelineRow({ name, sourceName, state, caughtUp, slot, tableCounts }: PipelineStatus): string[] {
  if (state === 'finished') return [name, sourceName, PIPELINE_STATE_LABELS[state].label, '', ''];
  const waiting = slot.waitingToSyncBytes === null ? 'Unknown' : formatBytes(slot.waitingToSyncBytes);
  const tables = TABLE_STATES.filter((one) => tableCounts[one] > 0).map(
    (one) => `${formatCount(tableCounts[one])} ${TABLE_STATE_LABELS[one].label}`,
  );
  return [name, sourceName, PIPELINE_STATE_LABELS[state].label, caughtUp ? 'Caught up' : waiting, tables.join(', ')];
}

function findingLines({ severity, title, message, nextStep, pipeline, source }: Status['findings'][number]): string {
  const lines = [
    `${SEVERITY_LABELS[severity].label}: ${title} (${pipeline || source})`,
    `  ${message}`,
    ...`  Next step: ${nextStep}`.split('\n'),
  ];
  return lines.map(printable).join('\n');
}

export function formatStatus({ pipelines, sources, findings, hasRunner }: Status): string {
  const columns = ['Pipeline', 'Source', 'Status', 'Lag', 'Tables'];
  const table =
    pipelines.length > 0 ? formatTable({ columns, typeOids: [], rows: pipelines.map(pipelineRow) }) : 'No pipelines.';
  const calm = `No findings on ${formatCountOf(sources.length, 'source')}.`;
  const deserted = 'No runner is connected. Pipelines run only while `tailrace start` or `tailrace runner` does.';
  return [table, ...(hasRunner ? [] : [deserted]), ...(findings.length > 0 ? findings.map(findingLines) : [calm])].join(
    '\n\n',
  );
}
