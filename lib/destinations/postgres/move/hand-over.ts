// The destination's part of the pause: what could not be there while rows were being replicated, and the sequences.
import type pg from 'pg';
import { DiagnosedError } from '@/lib/model/failure';
import { formatCountOf } from '@/lib/model/format';
import { concernsWholeServer, errorCode } from '@/lib/postgres/connection/diagnose';
import { setSequencesSql, type SequenceValue } from '@/lib/postgres/schema/sequences';
import type { SourceSchema } from '@/lib/postgres/schema/source-schema';
import { SQLSTATE } from '@/lib/postgres/sqlstate';
import { allInTransaction } from '../errors';
import type { Owner } from '../progress';
import { errorText } from './failures';
import { followUpKey, type LedgerChanges } from './ledger';
import type { Task } from './plan-tasks';
import { scriptSql } from './run-scripts';
import type { Script } from './scripts';

const LOCK_TIMEOUT = '5s';
/** Checking the keys of this much takes about a tenth of a second. Those of larger tables are checked after the pause. */
const VALIDATED_IN_PAUSE_BYTES = 8 * 1024 * 1024;

/** The smallest tables' first, as they fit into the pause. */
async function planValidations(
  client: pg.Client,
  { items }: SourceSchema,
  tasks: Task[],
): Promise<Record<'now' | 'later', string[]>> {
  const keys = tasks.flatMap(({ item }) => {
    const sql = items.get(`validation of ${item.name}`)?.createSql;
    return sql ? { sql, table: item.parent?.replace(/^table /, '') } : [];
  });
  if (keys.length === 0) return { now: [], later: [] };
  const { rows } = await client.query<{ sql: string; fits: boolean }>(
    `select sql, sum(bytes) over (order by bytes, sql) <= $2 as fits
     from json_to_recordset($1) as keys (sql text, "table" regclass), pg_relation_size("table") bytes`,
    [JSON.stringify(keys), VALIDATED_IN_PAUSE_BYTES],
  );
  const chosen = (isNow: boolean): string[] => rows.filter(({ fits }) => fits === isNow).map(({ sql }) => sql);
  return { now: chosen(true), later: chosen(false) };
}

/** In the dump's order, in which a view comes after those that it reads. CONCURRENTLY lets readers go on, but needs a key. */
function refreshes({ items }: SourceSchema): string[] {
  const all = [...items.values()];
  const keyed = new Set(all.flatMap(({ keyColumns, parent }) => (keyColumns ? parent : [])));
  return all.flatMap(({ kind, name }) => {
    const sql = kind === 'materialized view' ? items.get(`rows of ${name}`)?.createSql : undefined;
    return (keyed.has(name) ? sql?.replace('refresh materialized view', '$& concurrently') : sql) ?? [];
  });
}

function naming(what: string, cure: string | undefined): (error: unknown) => never {
  return (error) => {
    if (concernsWholeServer(error) || errorCode(error) === SQLSTATE.inFailedSqlTransaction) throw error;
    throw new DiagnosedError({
      code: 'cutover_blocked',
      summary: `The destination refused ${what}.`,
      detail: `${errorText(error)}${cure ? ` This is what failed: ${cure.trim()}` : ''}`,
      hint: 'Remove the cause at the destination, or drop the object on the source, and begin the cutover again.',
    });
  };
}

/** See `SchemaCarrier.handOver`. */
export async function handOver(
  client: pg.Client,
  owner: Owner,
  schema: SourceSchema,
  tasks: Task[],
  sequences: SequenceValue[] | undefined,
): Promise<string> {
  const validations = await planValidations(client, schema, tasks);
  const ledger: LedgerChanges = new Map([
    [followUpKey('validate_foreign_keys'), JSON.stringify(validations.later)],
    [followUpKey('refresh_views'), JSON.stringify(refreshes(schema))],
  ]);
  const send = (script: Script, what: string, cure?: string): Promise<unknown> =>
    client.query(scriptSql(owner, script, LOCK_TIMEOUT)).catch(naming(what, cure));
  // An event trigger would fire for all that came after it.
  const [last, first] = [true, false].map((isLast) =>
    tasks.filter(({ item }) => (item.kind === 'event trigger') === isLast),
  );
  const sendTasks = (some: Task[] = []): Promise<unknown>[] =>
    some.map(({ item, scripts, cure }) => send(scripts[0] as Script, `the ${item.name}`, cure));

  await client.query('begin');
  await allInTransaction([
    ...sendTasks(first),
    ...validations.now.map((sql) => send({ sql }, 'the validation of a foreign key', `${sql};`)),
    ...schema.defaultPrivilegesSql.map((sql) => send({ sql }, 'the default privileges', sql)),
    ...sendTasks(last),
    send({ sql: sequences ? setSequencesSql(sequences) : '', ledger }, "the sequences' values"),
    client.query(sequences ? `set local synchronous_commit = on; commit` : 'rollback'),
  ]);
  const made = tasks.filter(({ item }) => schema.items.has(item.name)).length;
  return `Set ${formatCountOf(sequences?.length ?? 0, 'sequence')}${made > 0 ? `, and made ${formatCountOf(made, 'object')} that had to wait` : ''}.`;
}
