import type pg from 'pg';
import { DiagnosedError } from '@/lib/model/failure';
import type { TableName } from '@/lib/model/tables/table-name';
import type { TableShape } from '@/lib/model/tables/table-shape';

export const MAX_NAME_BYTES = 63;

/** Every table that a pipeline is still working on, and that is not for people to read, has a name that begins so. */
export function workPrefix(pipelineId: string): string {
  return `_tailrace_${pipelineId}_load_`;
}

export const scratchName = (pipelineId: string, oid: number): string => `${workPrefix(pipelineId)}${oid}`;

export const stagingName = (pipelineId: string, oid: number): string => `${workPrefix(pipelineId)}s${oid}`;

export function applicationName(pipelineId: string): string {
  return `tailrace ${pipelineId} writer`;
}

export const upkeepName = (pipelineId: string): string => `tailrace ${pipelineId} upkeep`;

/** A name that fits in the source's encoding may not in the destination's, where Postgres would cut it short. */
export async function assertNamesFit(client: pg.Client, target: TableName, { columns }: TableShape): Promise<void> {
  const names = [target.schema, target.name, ...columns.map(({ name }) => name)];
  const long = names.filter((name) => Buffer.byteLength(name) > MAX_NAME_BYTES);
  if (long.length === 0) return;
  const { rows } = await client.query<{ name: string }>(
    'select name from unnest($1::text[]) name where octet_length(name) > $2',
    [long, MAX_NAME_BYTES],
  );
  if (!rows[0]) return;
  throw new DiagnosedError({
    code: 'destination_table_unfit',
    summary: `The name "${rows[0].name}" is longer than 63 bytes at the destination.`,
    hint: "Shorten it on the source, or use a destination database with the source's encoding.",
  });
}
