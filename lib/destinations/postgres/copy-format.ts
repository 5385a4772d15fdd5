import pg from 'pg';
import type { TableShape } from '@/lib/model/tables/table-shape';
import type { CopyFormat } from '@/lib/postgres/replication/copy-out';

/** Types whose binary form means the same in every Postgres. Not interval, whose largest values became infinite in 17. */
const SAME_IN_BINARY = new Set<number>(
  (
    [
      ...['BOOL', 'INT2', 'INT4', 'INT8', 'FLOAT4', 'FLOAT8', 'NUMERIC', 'UUID', 'BYTEA'],
      ...['TEXT', 'VARCHAR', 'BPCHAR', 'JSON', 'JSONB', 'DATE', 'TIME', 'TIMETZ', 'TIMESTAMP', 'TIMESTAMPTZ'],
    ] as const
  ).map((name) => pg.types.builtins[name]),
);

/** Binary spares both servers the printing and parsing of values. */
export function copyFormatOf({ columns }: TableShape): CopyFormat {
  return columns.length > 0 && columns.every(({ typeOid }) => SAME_IN_BINARY.has(typeOid)) ? 'binary' : 'text';
}
