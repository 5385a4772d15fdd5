import { BOOKKEEPING_SCHEMA } from '@/lib/model/pipelines/destination';
import { quoteLiteral, quoteTable } from '@/lib/postgres/identifiers';
import type { Driver } from '../kit/driver';
import { postgresAdmin } from './admin';
import type { PostgresSettings } from './definition';
import { openPostgresDestination } from './destination';

function forgetPipelineSql(id: string): string {
  return `delete from ${BOOKKEEPING_SCHEMA}.pipelines where id = ${quoteLiteral(id)};`;
}

export const postgres: Driver<PostgresSettings> = {
  admin: postgresAdmin,
  open: openPostgresDestination,
  quoteTable,
  // An extension's type is used only where the destination has it too, which is not known without connecting.
  columnType: ({ type }) =>
    type.kind === 'builtin' ? type.sql : type.kind === 'other' ? 'text' : `${type.name}${type.suffix} or text`,
  forgetPipelineSql,
};
