'use client';

import { useQuery } from '@tanstack/react-query';
import { Archive, CircleAlert, Eye, EyeOff, History, Replace, RotateCw, TextCursorInput, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Effect } from '@/components/actions/effects';
import { publicationsQuery } from '@/lib/client/publications';
import type { PipelineSummary } from '@/lib/model/pipelines/api';
import { definitionOf } from '@/lib/model/pipelines/destinations-api';
import { isInInitialSync } from '@/lib/model/pipelines/settings';
import { listNames, listTables } from '@/lib/model/tables/table-list';
import type { TableName } from '@/lib/model/tables/table-name';
import type { Stakes } from './rule-stakes';

type Pipeline = Pick<PipelineSummary, 'sourceId' | 'publication' | 'destination' | 'settings'>;

const verbFor = (subjects: unknown[], one: string, many: string): string => (subjects.length === 1 ? one : many);

/** The engine makes no copy by itself that could cost rows, so such a table waits for the operator. */
export function CopyEffects({ pipeline, tables }: { pipeline: Pipeline; tables: TableName[] }): ReactNode {
  const publication = useQuery(publicationsQuery(pipeline.sourceId)).data?.find(
    ({ name }) => name === pipeline.publication,
  );
  const omitsDeletes = publication?.operations.includes('delete') === false;
  const waits = (table: TableName): boolean => omitsDeletes || !isInInitialSync(pipeline.settings.initialSync, table);
  const [waiting, copied] = [tables.filter(waits), tables.filter((table) => !waits(table))];
  const { keepsNoRows } = definitionOf(pipeline.destination);
  return (
    <>
      {waiting.length > 0 && (
        <Effect icon={<CircleAlert />} lead={`${listTables(waiting)} ${verbFor(waiting, 'waits', 'wait')} in Error.`}>
          {omitsDeletes
            ? 'The publication leaves out deletes, so a copy could remove rows that only the destination has.'
            : 'A table that is left out of the initial sync would be empty after a copy.'}{' '}
          The rows there stay as they are, with no new mask, until you restart the table.
        </Effect>
      )}
      {copied.length > 0 && (
        <Effect
          icon={<Replace />}
          lead={`${listTables(copied)} ${verbFor(copied, 'is', 'are')} ${keepsNoRows ? 'sent again' : 'copied or repaired'}.`}
        >
          Every row is read from the source, whatever the table’s size. A paused table waits until it is resumed.
        </Effect>
      )}
    </>
  );
}

export function RestartEffect({ pipeline: { state } }: { pipeline: PipelineSummary }): ReactNode {
  return state === 'stopped' || state === 'stopping' ? (
    <Effect icon={<RotateCw />} lead="The pipeline stays stopped.">
      Nothing changes at the destination until it is started.
    </Effect>
  ) : (
    <Effect icon={<RotateCw />} lead="The pipeline restarts.">
      Replication pauses for a moment, and an unfinished copy of a table with no key starts over.
    </Effect>
  );
}

/** What saving rules will do, the gravest first. Goes inside an EffectList. */
export function StakeEffects({ pipeline, stakes }: { pipeline: Pipeline; stakes: Stakes }): ReactNode {
  const { erased, rewritten, revealed, masked, renamed, historyBegins, historyEnds, deletedKept } = stakes;
  const { keepsNoRows } = definitionOf(pipeline.destination);
  return (
    <>
      {erased.length > 0 && (
        <Effect icon={<Trash2 />} lead={`The deleted rows of ${listTables(erased)} are erased.`}>
          The source no longer has them, so they cannot be brought back.
        </Effect>
      )}
      {rewritten.length > 0 && (
        <Effect icon={<EyeOff />} lead={`The kept rows or history of ${listTables(rewritten)} are rewritten.`}>
          Taking the mask away later cannot bring their old values back.
        </Effect>
      )}
      {revealed.length > 0 && (
        <Effect icon={<Eye />} lead={`${listNames(revealed)} will arrive in the clear.`}>
          Whoever can read the destination will see the values.
        </Effect>
      )}
      <CopyEffects pipeline={pipeline} tables={stakes.copied} />
      {masked.length > 0 && (
        <Effect icon={<EyeOff />} lead="A mask does not reach everything.">
          {keepsNoRows
            ? 'The receiver keeps whatever it has been sent.'
            : 'The destination’s backups, and copies that others have made, keep the values that they have.'}
        </Effect>
      )}
      {renamed.length > 0 && (
        <Effect
          icon={<TextCursorInput />}
          lead={`${listTables(renamed)} ${verbFor(renamed, 'is', 'are')} renamed${keepsNoRows ? '' : ' in place'}.`}
        >
          {keepsNoRows
            ? 'Later events carry the new name.'
            : 'Queries that use the old name at the destination stop working.'}
        </Effect>
      )}
      {historyBegins.length > 0 && (
        <Effect icon={<History />} lead={`History is recorded for ${listTables(historyBegins)}.`}>
          It begins with the rows as they are, and grows with every change. Tailrace never trims it.
        </Effect>
      )}
      {historyEnds.length > 0 && (
        <Effect icon={<History />} lead={`History is no longer recorded for ${listTables(historyEnds)}.`}>
          What has been recorded stays at the destination as it is, and gets no new mask.
        </Effect>
      )}
      {deletedKept.length > 0 && (
        <Effect icon={<Archive />} lead={`Deleted rows are kept in ${listTables(deletedKept)}.`}>
          Queries that want only the live rows have to ask for those whose _tailrace_deleted_at is NULL.
        </Effect>
      )}
    </>
  );
}
