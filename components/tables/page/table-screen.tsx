'use client';

import { useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { useTimeRange } from '@/components/monitoring/use-time-range';
import { FindingNotice, noticeKey } from '@/components/notices/finding-notice';
import { HeldColumnsNotice } from '@/components/rules/held-columns';
import { RuleSection } from '@/components/rules/rule-section';
import { NotFound } from '@/components/shell/dead-end';
import { NoticeArea, Page, PageHeader, Section } from '@/components/shell/page-layout';
import { logsPath, pipelinePath, ROOT_CRUMB } from '@/components/shell/paths';
import { StaleNotice } from '@/components/status/stale-notice';
import { cn } from '@/components/ui/class-names';
import { Code, CodeBlock } from '@/components/ui/code';
import { pipelineSummaryQuery } from '@/lib/client/pipelines';
import { tableDetailQuery } from '@/lib/client/tables';
import { tableChangesQuery } from '@/lib/client/workload';
import { followedRange } from '@/lib/model/monitoring/time-range';
import type { Finding, PipelineSummary, PipelineTable } from '@/lib/model/pipelines/api';
import { definitionOf, shortNameOf, whyNotComparable } from '@/lib/model/pipelines/destinations-api';
import { isSameTable, tableLabel, type TableName } from '@/lib/model/tables/table-name';
import { PauseDialog } from '../pause-dialog';
import { TableActions, useLoadBlock } from '../table-actions';
import { TableRequestDialog, type TableRequest } from '../table-request-dialog';
import { useTableCures } from '../table-cures';
import { AbsentTable } from './absent-table';
import { ChangesSection } from './changes-section';
import { ColumnsSection } from './columns-section';
import { IndexesSection } from './indexes-section';
import { SlotSection } from './slot-section';
import { TableFigures, TableStatus } from './table-figures';
import { SchemaChangesCard, TableLog, VerificationsCard } from './table-journal';
import { TableNotices } from './table-notices';

/** The page says these of the table itself, and in more detail. */
const TOLD_CODES = ['table_failed', 'data_differs', 'pipeline_failed', 'columns_held'];

function concerns({ code, tables, slot }: Finding, table: TableName, slotName: string | undefined): boolean {
  return !TOLD_CODES.includes(code) && (slot === slotName || (tables ?? []).some((one) => isSameTable(one, table)));
}

function Controls({ pipeline, table }: { pipeline: PipelineSummary; table: PipelineTable }): ReactNode {
  const [request, setRequest] = useState<TableRequest | null>(null);
  const [isPausing, setIsPausing] = useState(false);
  return (
    <>
      <TableActions
        place="page"
        pipelineId={pipeline.id}
        offersRepair={!whyNotComparable(pipeline.destination)}
        table={table}
        blockedReason={useLoadBlock(pipeline)}
        onRequest={setRequest}
        onPause={() => setIsPausing(true)}
      />
      {isPausing && <PauseDialog pipelineId={pipeline.id} tables={[table]} onClose={() => setIsPausing(false)} />}
      {request && <TableRequestDialog pipelineId={pipeline.id} request={request} onClose={() => setRequest(null)} />}
    </>
  );
}

function OwnNotices(props: { pipeline: PipelineSummary; table: PipelineTable; differs: boolean }): ReactNode {
  const { pipeline, table, differs } = props;
  const cures = useTableCures(pipeline);
  return (
    <>
      <TableNotices
        {...{ table, differs }}
        pipelineState={pipeline.state}
        pipelineHref={pipelinePath(pipeline.id)}
        pipelineCause={pipeline.error?.summary}
        cure={cures.buttonFor(table)}
      />
      <HeldColumnsNotice {...{ pipeline, table }} />
      {cures.dialog}
    </>
  );
}

export function TableScreen({ pipelineId, name }: { pipelineId: string; name: TableName }): ReactNode {
  const [range] = useTimeRange();
  const summary = useQuery(pipelineSummaryQuery(pipelineId));
  const query = useQuery(tableDetailQuery(pipelineId, name, range));
  const changes = useQuery({ ...tableChangesQuery(pipelineId, name, range), enabled: Boolean(query.data?.table) });

  const [pipeline, detail] = [summary.data, query.data];
  if (!pipeline || summary.error?.status === 404) return <NotFound what="Pipeline" />;
  const [pipelineHref, logsHref] = [pipelinePath(pipelineId), logsPath(pipelineId, name, followedRange(range))];
  if (detail?.absence) return <AbsentTable {...{ name, pipelineHref, logsHref }} absence={detail.absence} />;
  if (!detail?.table) {
    return (
      <Page>
        <StaleNotice query={query} />
      </Page>
    );
  }

  const { table, slotUse, schemaChanges } = detail;
  const { state: pipelineState, destination } = pipeline;
  const { name: kind, keepsNoRows } = definitionOf(destination);
  const changedAt = schemaChanges[0]?.at ?? '';
  // A destination with a cascade shows a schema change only once that has run.
  const isMerged = (pipeline.cascade?.lastAt ?? '') > changedAt;
  const findings = pipeline.findings.filter((finding) => concerns(finding, name, slotUse?.slot.name));
  return (
    <Page readAtMs={query.dataUpdatedAt}>
      <PageHeader
        breadcrumbs={[ROOT_CRUMB, { label: pipeline.name, href: pipelineHref }]}
        title={tableLabel(name)}
        status={<TableStatus {...{ table, pipelineState }} />}
        description={
          <p className="wrap-anywhere">
            From {pipeline.sourceName} to {keepsNoRows && `a ${kind.toLowerCase()}, as events of `}
            <Code className="text-muted">{tableLabel(detail.destinationName)}</Code>
            {!keepsNoRows && ` in ${shortNameOf(destination)} (${kind})`}.
          </p>
        }
        actions={pipelineState !== 'finished' && <Controls {...{ pipeline, table }} />}
      />
      <NoticeArea>
        <StaleNotice query={[query, summary, changes].find(({ error }) => error) ?? query} />
        <OwnNotices {...{ pipeline, table }} differs={detail.differs} />
        {findings.map((finding) => (
          <FindingNotice key={noticeKey(finding)} finding={finding} />
        ))}
      </NoticeArea>
      <TableFigures {...{ table, pipelineState }} />
      <ChangesSection history={changes.data} createdAt={pipeline.createdAt} />
      <SlotSection use={slotUse} pipelineState={pipelineState} />
      {pipeline.purpose !== 'move' && <RuleSection {...{ pipeline, table }} />}
      <ColumnsSection
        rules={table.rules}
        pipelineId={pipelineId}
        table={name}
        destinationKind={kind}
        keepsNoRows={keepsNoRows}
        version={`${table.state} ${changedAt} ${String(isMerged)} ${JSON.stringify(table.rules)} ${table.lastRepair?.finishedAt ?? ''}`}
        isReplicating={pipelineState === 'running' && table.state === 'live'}
      />
      {detail.indexes && <IndexesSection indexes={detail.indexes} isRunning={pipelineState === 'running'} />}
      {detail.query && (
        <Section title="Query" description="Run this at the destination to see the table’s rows there.">
          <CodeBlock code={detail.query} copyLabel="Copy query" />
        </Section>
      )}
      <div className={cn('mt-2 grid items-start gap-4', !keepsNoRows && 'lg:grid-cols-2')}>
        <SchemaChangesCard entries={schemaChanges} />
        {!keepsNoRows && (
          <VerificationsCard pipelineId={pipelineId} label={tableLabel(name)} verdicts={detail.verifications} />
        )}
      </div>
      <TableLog entries={detail.logs} range={range} href={logsHref} />
    </Page>
  );
}
