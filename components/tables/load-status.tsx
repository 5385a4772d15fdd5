import { Fragment, type ReactNode } from 'react';
import { RelativeTime } from '@/components/status/time';
import { Progress } from '@/components/ui/progress';
import { Explained } from '@/components/ui/tooltip';
import { formatBytes, formatCountOf, formatDuration } from '@/lib/model/format';
import type { PipelineState } from '@/lib/model/states';
import type { FinishedRepair } from '@/lib/model/tables/load';
import { tableLabel, type TableName } from '@/lib/model/tables/table-name';
import { awaitedBy, describeDifferences, describeLoad, describeResumption, WHY_KEPT } from './load-text';
import type { LoadingTable } from './load-text';

interface LoadStatusProps {
  table: TableName & LoadingTable;
  pipelineState: PipelineState;
}

/** A table's unfinished copy or repair, whether it is at work or waiting. */
export function LoadStatus({ table, pipelineState }: LoadStatusProps): ReactNode {
  const { copy } = table;
  if (!copy) return null;
  const { method, differences, bytesCopied } = copy;
  const { fraction, parts } = describeLoad(copy);
  const awaited = awaitedBy(table, pipelineState);
  const resumption = describeResumption(copy, awaited);
  const found = differences && describeDifferences(differences);
  return (
    <div className="text-muted space-y-1.5 text-xs">
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1.5">
        <Progress
          label={`${method === 'repair' ? 'Repair' : 'Copy'} of ${tableLabel(table)}`}
          fraction={fraction}
          isWaiting={awaited !== null}
          className="w-full @2xl:w-84"
        />
        {fraction !== null && (
          <span className="text-foreground font-medium @2xl:w-7">{Math.floor(fraction * 100)}%</span>
        )}
        <span className="min-w-0 flex-1 basis-48">
          {parts.map((part, index) => (
            <Fragment key={index}>
              {index > 0 && ' · '}
              <span className="inline-block">{part}</span>
            </Fragment>
          ))}
        </span>
      </div>
      {differences && (
        <p>
          {found ? (
            <>
              <span className="text-foreground font-medium">{found}</span> so far · {formatBytes(bytesCopied)} sent
            </>
          ) : (
            'No row has differed so far.'
          )}
          {differences.kept > 0 && `. ${WHY_KEPT}`}
        </p>
      )}
      {resumption && <p>{resumption}</p>}
    </div>
  );
}

/** One line on what a table's latest repair did. */
export function LastRepair({ repair }: { repair: FinishedRepair }): ReactNode {
  const { rowsCompared, bytesSent, durationMs, finishedAt, kept } = repair;
  const effort = `It compared ${formatCountOf(rowsCompared, 'row')} in ${formatDuration(durationMs)}, and sent ${formatBytes(bytesSent)} of rows.`;
  return (
    <p className="text-faint text-xs">
      Repaired <RelativeTime at={finishedAt} />:{' '}
      <Explained underline={kept > 0} explanation={kept > 0 ? `${WHY_KEPT} ${effort}` : effort}>
        {describeDifferences(repair) ?? 'no row differed'}
      </Explained>
    </p>
  );
}
