import type pg from 'pg';
import type { Assignment } from '@/lib/engine/contract/assignment';
import { DestinationDown, type StoredState } from '@/lib/engine/contract/destination';
import type { StreamRecord, TableRecord } from '@/lib/engine/contract/records';
import { formatLsn, parseLsn, type Lsn } from '@/lib/model/lsn';
import { onlyRow } from '@/lib/postgres/only-row';

export type Owner = Pick<Assignment, 'pipelineId' | 'epoch'>;

export function takenOver(): DestinationDown {
  return new DestinationDown({
    code: 'taken_over',
    summary: 'Another process has taken this pipeline over at the destination, or its checkpoint was removed.',
    hint: 'Restart the pipeline if it does not recover by itself.',
  });
}

/** Fails unless `owner` still has the pipeline, and keeps it so until the transaction ends. */
export async function holdEpoch(client: pg.Client, { pipelineId, epoch }: Owner): Promise<void> {
  const { rowCount } = await client.query({
    name: 'hold_epoch',
    text: 'select from _tailrace.pipelines where id = $1 and epoch = $2 for key share',
    values: [pipelineId, epoch],
  });
  if (rowCount === 0) throw takenOver();
}

/** Checks the epoch too. */
export async function saveCheckpoint(client: pg.Client, { pipelineId, epoch }: Owner, checkpoint: Lsn): Promise<void> {
  const { rowCount } = await client.query({
    name: 'save_checkpoint',
    text: 'update _tailrace.pipelines set checkpoint = $3 where id = $1 and epoch = $2',
    values: [pipelineId, epoch, formatLsn(checkpoint)],
  });
  if (rowCount === 0) throw takenOver();
}

export async function saveRecords(client: pg.Client, { pipelineId }: Owner, records: TableRecord[]): Promise<void> {
  if (records.length === 0) return;
  await client.query({
    name: 'save_records',
    text: `insert into _tailrace.table_records select $1, * from unnest($2::oid[], $3::json[])
           on conflict (pipeline_id, source_oid) do update set record = excluded.record`,
    values: [pipelineId, records.map(({ shape }) => shape.oid), records.map((record) => JSON.stringify(record))],
  });
}

export async function readStoredState(client: pg.Client, { pipelineId }: Owner): Promise<StoredState> {
  const { stream, checkpoint } = onlyRow(
    await client.query<{ stream: StreamRecord | null; checkpoint: string | null }>(
      'select stream, checkpoint from _tailrace.pipelines where id = $1',
      [pipelineId],
    ),
  );
  const { rows } = await client.query<{ record: TableRecord }>(
    'select record from _tailrace.table_records where pipeline_id = $1',
    [pipelineId],
  );
  return {
    stream: stream && checkpoint !== null ? { ...stream, checkpoint: parseLsn(checkpoint) } : null,
    tables: rows.map(({ record }) => record),
  };
}
