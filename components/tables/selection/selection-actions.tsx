'use client';

import { useMutation } from '@tanstack/react-query';
import { Pause, Play, RotateCcw, Wrench, X } from 'lucide-react';
import { useEffect, useEffectEvent, useLayoutEffect, useState, type ReactNode } from 'react';
import { toast } from 'sonner';
import { toastFailure } from '@/components/actions/toast-failure';
import { Button, IconButton } from '@/components/ui/button';
import { resumeTables } from '@/lib/client/tables';
import { useAction } from '@/lib/client/use-action';
import { MAX_TABLES } from '@/lib/model/api/requests';
import { formatCount, formatCountOf } from '@/lib/model/format';
import type { LoadMethod } from '@/lib/model/tables/load';
import { bareName } from '@/lib/model/tables/table-name';
import { PauseDialog } from '../pause-dialog';
import { TableRequestDialog } from '../table-request-dialog';
import type { SelectedTable, Selection } from './use-selection';

interface Batch {
  pipelineId: string;
  pipelineName: string;
  tables: SelectedTable[];
}

function byPipeline(tables: SelectedTable[]): Batch[] {
  const batches = new Map<string, Batch>();
  for (const table of tables) {
    const { pipelineId, pipelineName } = table;
    const batch = batches.get(pipelineId) ?? { pipelineId, pipelineName, tables: [] };
    batch.tables.push(table);
    batches.set(pipelineId, batch);
  }
  return [...batches.values()];
}

/** Each pipeline has its own limits and estimate, and so is confirmed in a dialog of its own. */
interface Round {
  kind: 'pause' | LoadMethod;
  batches: Batch[];
  done: number;
}

export interface SelectionActionsProps {
  selection: Selection;
  /** How many tables match the list's filter. */
  total: number;
  /** Reads them all, so that an action changes the tables that matched then, and none that has come to match since. */
  readMatching: () => Promise<SelectedTable[]>;
  /** Why no table can be restarted or repaired. */
  blockedReason?: string | null;
  offersRepair?: boolean;
  /** The bar is going, and with it the focus. */
  onEmptied: () => void;
}

/** The bar that floats under a list while tables are selected, clear of any toast, and its dialogs. */
export function SelectionActions(props: SelectionActionsProps): ReactNode {
  const { selection, total, readMatching, blockedReason, offersRepair = true, onEmptied } = props;
  const { tables } = selection;
  const [paused, unpaused] = [tables.filter(({ isPaused }) => isPaused), tables.filter(({ isPaused }) => !isPaused)];
  const [round, setRound] = useState<Round | null>(null);

  const [timesFinished, setTimesFinished] = useState(0);
  function finish(): void {
    selection.clear();
    setTimesFinished((times) => times + 1);
  }
  // A dialog keeps the focus until it has closed, which is after the next render.
  const handFocusBack = useEffectEvent(onEmptied);
  useEffect(() => {
    if (timesFinished > 0) handFocusBack();
  }, [timesFinished]);

  const selectAll = useMutation({
    mutationFn: readMatching,
    onError: (error) => toastFailure('select the tables', error),
  });
  // A new filter empties the selection too. An answer still on its way is then for tables that nobody wants any more.
  const [isEmpty, forgetSelectAll] = [tables.length === 0, selectAll.reset];
  useLayoutEffect(() => {
    if (isEmpty) forgetSelectAll();
  }, [isEmpty, forgetSelectAll]);
  const resume = useAction(
    async (chosen: SelectedTable[]) => {
      for (const batch of byPipeline(chosen))
        await resumeTables(batch.pipelineId, { tables: batch.tables.map(bareName) });
    },
    {
      onSuccess(_, chosen) {
        toast(`Resuming ${formatCountOf(chosen.length, 'table')}`);
        finish();
      },
      onError: (error) => toastFailure('resume all of the tables', error),
    },
  );

  function dialog({ kind, batches, done }: Round): ReactNode {
    const batch = batches[done];
    if (!batch) return null;
    const common = {
      pipelineId: batch.pipelineId,
      lead: batches.length > 1 && (
        <p className="text-faint wrap-anywhere">
          Pipeline {done + 1} of {batches.length}:{' '}
          <span className="text-foreground font-medium">{batch.pipelineName}</span>
        </p>
      ),
      onAccepted(): void {
        setRound({ kind, batches, done: done + 1 });
        if (done + 1 === batches.length) finish();
        else selection.set(batch.tables, false);
      },
      // A dialog also closes once it is accepted, and that must not end the round.
      onClose: () => setRound((now) => (now?.done === done ? null : now)),
    };
    if (kind === 'pause') return <PauseDialog key={done} tables={batch.tables} {...common} />;
    const scope = { scope: 'tables' as const, tables: batch.tables.map(bareName) };
    return <TableRequestDialog key={done} request={{ method: kind, scope }} {...common} />;
  }

  const begin = (kind: Round['kind'], chosen = tables): void =>
    setRound({ kind, batches: byPipeline(chosen), done: 0 });
  const pipelineCount = new Set(tables.map(({ pipelineId }) => pipelineId)).size;
  return (
    <>
      <span role="status" className="sr-only">
        {tables.length > 0 && `${formatCountOf(tables.length, 'table')} selected. Enter goes to the actions.`}
      </span>
      {tables.length > 0 && (
        <div
          role="group"
          aria-label="Selected tables"
          data-selection
          className="bg-surface border-line-strong sticky bottom-20 z-20 mx-auto mt-3 flex w-fit max-w-full flex-wrap items-center justify-center gap-x-3 gap-y-1.5 rounded-lg border py-1.5 pr-1.5 pl-3.5 shadow-lg max-sm:px-1.5"
        >
          <div className="flex items-center gap-1.5 whitespace-nowrap">
            <span className="font-medium">{formatCount(tables.length)} selected</span>
            {pipelineCount > 1 && <span className="text-faint">in {pipelineCount} pipelines</span>}
            {/* It stays once all are selected, since the focus is on it. */}
            <Button
              size="sm"
              variant="ghost"
              loading={selectAll.isPending}
              disabledReason={
                total > MAX_TABLES ? `Narrow the filter to ${formatCount(MAX_TABLES)} tables or fewer.` : null
              }
              onClick={() =>
                selectAll.mutate(undefined, {
                  onSuccess(matching) {
                    selection.clear();
                    selection.set(matching, true);
                  },
                })
              }
            >
              Select all {formatCount(total)} matching
            </Button>
          </div>
          <div className="flex flex-wrap items-center justify-center gap-1.5 max-sm:[&>:not(:last-child)_svg]:hidden">
            <Button
              size="sm"
              icon={<Pause />}
              disabledReason={unpaused.length === 0 ? 'Every selected table is paused.' : null}
              onClick={() => begin('pause', unpaused)}
            >
              Pause
            </Button>
            <Button
              size="sm"
              icon={<Play />}
              loading={resume.isPending}
              disabledReason={
                paused.length === 0
                  ? 'Nobody has paused these tables. Those of a stopped pipeline go on once it is started.'
                  : null
              }
              onClick={() => resume.mutate(paused)}
            >
              Resume
            </Button>
            {offersRepair && (
              <Button size="sm" icon={<Wrench />} disabledReason={blockedReason} onClick={() => begin('repair')}>
                Repair
              </Button>
            )}
            <Button size="sm" icon={<RotateCcw />} disabledReason={blockedReason} onClick={() => begin('copy')}>
              Restart
            </Button>
            <IconButton label="Clear selection" size="sm" icon={<X />} onClick={finish} />
          </div>
        </div>
      )}
      {round && dialog(round)}
    </>
  );
}
