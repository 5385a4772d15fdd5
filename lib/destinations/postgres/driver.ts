import { BOOKKEEPING_SCHEMA } from '@/lib/model/pipelines/destination';
import type { ColumnShape } from '@/lib/model/tables/table-shape';
import { baseTypeOf } from '@/lib/model/tables/user-types';
import { quoteLiteral, quoteTable } from '@/lib/postgres/identifiers';
import type { Driver } from '../kit/driver';
import { postgresAdmin } from './admin';
import type { PostgresSettings } from './definition';
import { openPostgresDestination } from './destination';

function forgetPipelineSql(id: string): string {
  return `delete from ${BOOKKEEPING_SCHEMA}.pipelines where id = ${quoteLiteral(id)};`;
}

/** Any type but an enum is used only where the destination has it too, which is not known without connecting. */
function columnType(column: ColumnShape): string {
  const { type, userType } = column;
  if (type.kind !== 'other') return type.kind === 'builtin' ? type.sql : `${type.name}${type.suffix} or text`;
  const base = baseTypeOf(column);
  if (!base || base.kind === 'other') return 'text';
  return `${base.name}${userType?.isArray ? '[]' : ''}${base.kind === 'enum' ? '' : ' or text'}`;
}

export const postgres: Driver<PostgresSettings> = {
  admin: postgresAdmin,
  open: openPostgresDestination,
  quoteTable,
  columnType,
  forgetPipelineSql,
};
