import type { Cutover } from '@/lib/model/moves/api';
import { connectionAddressSchema } from '@/lib/model/sources/connection';
import { readOnlySql } from '@/lib/postgres/freeze';
import type { CutoverRow } from '@/lib/store/moves/cutovers';
import type { PipelineRecord } from '@/lib/store/pipelines/pipelines';
import type { SourceRow } from '@/lib/store/sources/sources';

export function thawSql({ wasReadOnly }: CutoverRow, { address }: Pick<SourceRow, 'address'>): string {
  return readOnlySql(address.database, wasReadOnly);
}

export function describeCutover({ cutover, destination }: PipelineRecord, source: SourceRow): Cutover | null {
  if (!cutover || destination.type !== 'postgres') return null;
  const { id, steps, writesPausedMs, freezeSource, error, needsThaw, thawError, lateWrites, position } = cutover;
  // Whoever reads `failed` expects the source to take writes, or to be told that it does not.
  const isThawing = needsThaw && !thawError;
  return {
    id,
    state: isThawing ? 'running' : cutover.state,
    steps,
    writesPausedMs,
    freezeSource,
    frozenAt: cutover.frozenAt?.toISOString() ?? null,
    error,
    stillFrozen: needsThaw && thawError ? { error: thawError, sql: thawSql(cutover, source) } : null,
    thawSql: cutover.frozenAt && thawSql(cutover, source),
    lateWrites,
    position,
    newDatabase: connectionAddressSchema.parse(destination),
    by: cutover.startedBy,
    startedAt: cutover.startedAt.toISOString(),
    endedAt: isThawing ? null : (cutover.endedAt?.toISOString() ?? null),
  };
}
