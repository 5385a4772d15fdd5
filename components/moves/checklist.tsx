import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { pipelinePath, TABLES_ANCHOR } from '@/components/shell/paths';
import { StateBadge } from '@/components/status/state-badge';
import { RelativeTime } from '@/components/status/time';
import { Button, ButtonLink } from '@/components/ui/button';
import { ErrorNotice } from '@/components/ui/notice';
import { useRoleReason } from '@/lib/client/actor';
import { useAction } from '@/lib/client/use-action';
import { startVerification, verificationsQuery } from '@/lib/client/verification';
import type { CutoverChecklist } from '@/lib/model/moves/api';
import type { PipelineSummary } from '@/lib/model/pipelines/api';
import { whyNotVerifiable } from '@/lib/model/verification/labels';
import {
  lagLine,
  leftBehindLine,
  schemaLine,
  tablesLine,
  VERDICT_LABELS,
  verificationLine,
  type Line,
} from './checklist-lines';
import { LeftBehind } from './left-behind';
import { SchemaDifferences } from './schema-differences';

interface ItemProps {
  label: string;
  line: Line;
  /** When the two sides were compared, for what is not measured all the time. */
  at?: string | null;
  action?: ReactNode;
  children?: ReactNode;
}

function Item({ label, line: { verdict, fact, cure }, at, action, children }: ItemProps): ReactNode {
  return (
    <li
      aria-label={label}
      className="grid grid-cols-[minmax(0,1fr)_auto] items-start gap-x-4 gap-y-1.5 px-4 py-3 @2xl:grid-cols-[8rem_6rem_minmax(0,1fr)]"
    >
      <h3 className="py-px font-medium">{label}</h3>
      <span className="flex">
        <StateBadge state={VERDICT_LABELS[verdict]} />
      </span>
      <div className="col-span-full min-w-0 space-y-2 @2xl:col-span-1">
        <div className="flex flex-wrap items-start justify-between gap-x-4 gap-y-2">
          <div className="min-w-0 flex-1 basis-64 py-px">
            <p>
              <span className="mr-1.5">{fact}</span>{' '}
              {at && (
                <span className="text-faint text-xs whitespace-nowrap">
                  Compared <RelativeTime at={at} />
                </span>
              )}
            </p>
            {cure && <p className="text-faint">{cure}</p>}
          </div>
          {action && <div className="flex gap-2 @2xl:-my-0.75">{action}</div>}
        </div>
        {children}
      </div>
    </li>
  );
}

interface ChecklistProps {
  pipeline: PipelineSummary;
  checklist: CutoverChecklist;
}

function Verification({ pipeline: { id, state }, checklist }: ChecklistProps): ReactNode {
  const latest = useQuery(verificationsQuery(id)).data?.[0];
  const start = useAction(() => startVerification(id));
  const needsOperator = useRoleReason('operator');
  const isRunning = latest?.state === 'running';
  const line = verificationLine(checklist);
  if (isRunning) line.cure = `A verification is running, and has reached ${Math.floor(latest.progress * 100)}%.`;
  else if (latest?.error) line.cure = `The latest attempt failed. ${latest.error.summary}`;
  return (
    <Item
      label="Verification"
      line={line}
      at={checklist.verification?.endedAt}
      action={
        <>
          {latest && (
            <ButtonLink size="sm" variant="ghost" href={`${pipelinePath(id)}?tab=verification`}>
              Show results
            </ButtonLink>
          )}
          <Button
            size="sm"
            loading={start.isPending || isRunning}
            disabledReason={
              needsOperator ??
              (checklist.cutover?.state === 'running' ? 'A cutover is running.' : whyNotVerifiable(state))
            }
            onClick={() => start.mutate()}
          >
            Verify data
          </Button>
        </>
      }
    >
      {start.error && <ErrorNotice error={start.error} />}
    </Item>
  );
}

/** Goes inside a Card. */
export function Checklist({ pipeline, checklist }: ChecklistProps): ReactNode {
  const { id, state } = pipeline;
  const { tableCounts, schema } = checklist;
  const isViewer = useRoleReason('operator') !== null;
  const troubled = (['error', 'paused'] as const).find((tableState) => tableCounts[tableState] > 0);
  return (
    <ul aria-label="Checklist" className="@container divide-y">
      <Item
        label="Tables"
        line={tablesLine(checklist, state)}
        action={
          troubled && (
            <ButtonLink size="sm" href={`${pipelinePath(id)}?state=${troubled}#${TABLES_ANCHOR}`}>
              Show {troubled === 'error' ? 'failed' : 'paused'} tables
            </ButtonLink>
          )
        }
      />
      <Item label="Lag" line={lagLine(checklist, state)} />
      <Item label="Schema" line={schemaLine(checklist, state)} at={schema?.comparedAt}>
        {schema && <SchemaDifferences schema={schema} />}
        {isViewer && Boolean(schema?.counts.blocked) && (
          <p className="text-faint text-xs">Errors and SQL can hold row values, and need the operator role.</p>
        )}
      </Item>
      <Verification {...{ pipeline, checklist }} />
      <Item label="Left behind" line={leftBehindLine(checklist)}>
        {checklist.leftBehind && <LeftBehind checks={checklist.leftBehind} />}
      </Item>
    </ul>
  );
}
