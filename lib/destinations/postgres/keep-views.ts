// Postgres refuses to retype a column that a view uses. So the views are dropped and made again, in the transaction of
// the change. If one of them cannot be, the error rolls that transaction back and nothing is lost.
import pg from 'pg';
import { DiagnosedError } from '@/lib/model/failure';
import { tableLabel, type TableName } from '@/lib/model/tables/table-name';
import { concernsWholeServer, errorCode } from '@/lib/postgres/connection/diagnose';
import { quoteLiteral, quoteNames } from '@/lib/postgres/identifiers';
import { onlyRow } from '@/lib/postgres/only-row';
import { SQLSTATE } from '@/lib/postgres/sqlstate';
import { readStoredColumns } from './column-types';
import { allInTransaction, hintOf } from './errors';
import { explainingRetype } from './explain-retype';
import { readingWholeTables } from './planner';
import { findDependentViews, readCheckedTypes, saveView, type DependentView, type SavedView } from './read-views';

type Table = TableName & { oid: number };

const CODE = 'destination_view_in_the_way';
const NAME = String.raw`(?:"(?:[^"]|"")*"|\w+)`;
/** A string and its type, as Postgres prints them. Quoted names are matched too, so that a quote in one begins no string. */
const CONSTANT = new RegExp(
  String.raw`"(?:[^"]|"")*"|('(?:[^']|'')*')(?:::(character varying|${NAME}(?:\.${NAME})?)(\[\])?)?`,
  'g',
);

const named = (view: DependentView): string => `${view.kind} ${tableLabel(view)}`;

/** With the views that are built on them, the last first. */
function dropSql(doomed: DependentView[], all: DependentView[], cascade = ''): string {
  const gone = new Set(doomed.map(({ oid }) => oid));
  for (const { oid, reads } of all) if (reads.some((read) => gone.has(read))) gone.add(oid);
  const views = all.filter(({ oid }) => gone.has(oid));
  const definitions = views.map(({ sql }) => `pg_get_viewdef(${quoteLiteral(sql)})`);
  const drops = views.toReversed().map(({ kind, sql }) => `drop ${kind} ${sql}${cascade};`);
  return [`select ${definitions.join(', ')};`, ...drops].join('\n');
}

function inTheWay(summary: string, fix: string, sql: string, cause?: pg.DatabaseError): DiagnosedError {
  // The server's own words may quote a row's value, so they stay out of the summary.
  const detail = cause && [`Postgres said: ${cause.message}.`, cause.detail].join(' ').trim();
  const hint = hintOf({ code: CODE, message: summary, fix: `${fix} The table then goes on by itself.`, sql });
  return new DiagnosedError({ code: CODE, summary, detail, hint }, { cause });
}

const DROP_IT =
  'Change it at the destination, or run this there, which shows its query and drops it with the views built on it.';

/** Throws, with the way out, if a view uses one of the columns that are about to be dropped. */
export async function assertNoViewsOn(client: pg.Client, table: Table, columns: string[]): Promise<void> {
  for (const column of columns) {
    const views = await findDependentViews(client, table.oid, [column], 'drop');
    const [first] = views;
    if (!first) continue;
    const others =
      views.length > 1 ? ` So do these, or they are built on it: ${views.slice(1).map(tableLabel).join(', ')}.` : '';
    const summary = `The column "${column}" of ${tableLabel(table)} is no longer replicated, and the destination's ${named(first)} uses it.${others}`;
    throw inTheWay(summary, DROP_IT, dropSql(views, views));
  }
}

/** The views of one change, from when they are read until they are back. */
class ViewKeeper {
  constructor(
    private readonly client: pg.Client,
    /** Completes "cannot survive …". */
    private readonly change: string,
    private readonly views: SavedView[],
  ) {}

  async drop(): Promise<void> {
    const { client, views } = this;
    const untrusted = views.filter(({ isOwnerTrusted }) => !isOwnerTrusted);
    const checked = new Set(untrusted.length > 0 ? await readCheckedTypes(client) : []);
    for (const view of untrusted) {
      const constants = [...[view.create, ...view.attach].join(' ').matchAll(CONSTANT)];
      if (constants.some(([, , type = '', brackets = '']) => checked.has(type + brackets)))
        throw this.lost(view, "it has a constant whose domain's check would run with the pipeline's rights");
    }
    for (const view of views) await this.run(view, view.detach);
    for (const view of views.toReversed()) await this.run(view, [`drop ${view.kind} ${view.sql}`]);
  }

  /** `newTypes` maps each type that a column had to the one that it has now. */
  async restore(newTypes: Map<string, string>): Promise<void> {
    const { client, views } = this;
    for (const view of views) {
      await this.define(view, view.create, newTypes);
      await this.run(view, [`alter ${view.kind} ${view.sql} owner to ${view.owner}`]);
      await this.blaming(view, () => this.grant(view));
    }
    // Postgres evaluates an index and refreshes a view as its owner, so neither may come before the change of owner.
    for (const view of views) for (const sql of view.attach) await this.define(view, sql, newTypes);
    for (const view of views.filter(({ kind, isPopulated }) => kind !== 'view' && isPopulated)) {
      // Users' functions and policies expect the usual settings, not this session's.
      const refresh = `set local search_path = "$user", public; set local row_security = on; refresh materialized view ${view.sql};
        set local search_path = pg_catalog; set local row_security = off; analyze ${view.sql}`;
      await this.blaming(view, () => readingWholeTables(client, () => client.query(refresh)));
    }
  }

  /**
   * Postgres prints `size = 'small'` with the column's type on the constant, which need not compare with the new type.
   * Such constants are then left to take their type from their context, or else are given the new one.
   */
  private async define(view: SavedView, sql: string, newTypes: Map<string, string>): Promise<void> {
    const recast = (castTo: (type: string) => string): string =>
      sql.replace(CONSTANT, (whole, text: string, type?: string, brackets?: string) => {
        const now = newTypes.get(type ?? '');
        return now ? text + castTo(now + (brackets ?? '')) : whole;
      });
    const attempts = new Set([sql, recast(() => ''), recast((type) => `::${type}`)]);
    await this.blaming(view, async () => {
      let first: unknown;
      for (const attempt of attempts) {
        try {
          await this.client.query(`savepoint view; ${attempt}; release view`);
          return;
        } catch (error) {
          if (!/^(22|42)/.test(errorCode(error) ?? '')) throw error;
          first ??= error;
          await this.client.query('rollback to view; release view');
        }
      }
      throw first;
    });
  }

  /** The new view has got the present role's default privileges, which the old one may never have had. */
  private async grant({ sql, owner, grants }: SavedView): Promise<void> {
    const { grantees, role } = onlyRow(
      await this.client.query<{ grantees: string[]; role: string }>(
        `select array(select grantee::regrole::text from aclexplode(relacl) where grantee <> 0) as grantees, current_setting('role') as role
         from pg_class where oid = $1::regclass`,
        [sql],
      ),
    );
    const become = (name: string): string => `set local role ${quoteLiteral(name)}`;
    const statements = grants.flatMap((one) => (one.grantor ? [become(one.grantor), one.sql, become(role)] : one.sql));
    await this.client.query(
      [`revoke all on ${sql} from ${[...new Set(['public', owner, ...grantees])].join(', ')}`, ...statements].join(
        '; ',
      ),
    );
  }

  private async run(view: SavedView, statements: string[]): Promise<void> {
    if (statements.length > 0) await this.blaming(view, () => this.client.query(statements.join('; ')));
  }

  private async blaming(view: SavedView, work: () => Promise<unknown>): Promise<void> {
    await work().catch((error: unknown) => {
      // A lock, a deadlock or a cancelled statement is no fault of the view's.
      if (!(error instanceof pg.DatabaseError) || concernsWholeServer(error) || /^(40|55P03|57)/.test(error.code ?? ''))
        throw error;
      if (error.code === SQLSTATE.dependentObjectsStillExist) {
        const fix =
          'Drop what depends on it at the destination, or run this there, which shows its query and drops it with all that depends on it.';
        const summary = this.summary(view, 'something other than a view depends on it');
        throw inTheWay(summary, fix, dropSql([view], this.views, ' cascade'), error);
      }
      const isDenied = error.code === SQLSTATE.insufficientPrivilege;
      throw this.lost(view, isDenied ? 'a right is missing to make it again' : 'it fails with the new type', error);
    });
  }

  private summary(view: SavedView, why: string): string {
    return `The destination's ${named(view)} cannot survive ${this.change}: ${why}.`;
  }

  private lost(view: SavedView, why: string, cause?: pg.DatabaseError): DiagnosedError {
    return inTheWay(this.summary(view, why), DROP_IT, dropSql([view], this.views), cause);
  }
}

/**
 * Runs `work`, which gives these columns other types, with the views that use them out of its way. It has to leave the
 * table's rows as they are to be, since materialized views are refreshed from them.
 */
export async function keepingViews(
  client: pg.Client,
  table: Table,
  retyped: { name: string }[],
  work: () => Promise<void>,
): Promise<void> {
  const columns = retyped.map(({ name }) => name);
  const retype = (): Promise<void> => explainingRetype(client, table, columns, work);
  const find = (): Promise<DependentView[]> => findDependentViews(client, table.oid, columns, 'retype');
  const saveAll = async (views: DependentView[]): Promise<SavedView[]> =>
    (await allInTransaction(views.map((view) => saveView(client, view)))).flatMap((view) => view ?? []);
  const found = await saveAll(await find());
  if (found.length === 0) return retype();

  const change = `the change of type of ${quoteNames(columns)} in ${tableLabel(table)}`;
  const barred = found.filter(({ lackingRights }) => lackingRights.length > 0);
  if (barred.length > 0) {
    const summary = `The pipeline's role may not make the destination's ${barred.map(named).join(', ')} again after ${change}.`;
    const sql = [...new Set(barred.flatMap(({ lackingRights }) => lackingRights))].join('\n');
    throw inTheWay(summary, 'Run this at the destination as an administrator, or drop what is named.', sql);
  }
  // This locks a view and changes nothing, which LOCK TABLE cannot do for a materialized one. They are then read again,
  // as a user, or the writer of another table under them, may have replaced one meanwhile.
  const locks = found.toReversed().map(({ kind, sql, owner }) => `alter ${kind} if exists ${sql} owner to ${owner}`);
  await client.query(locks.join('; '));
  const keeper = new ViewKeeper(client, change, await saveAll(await find()));
  const before = await readStoredColumns(client, table.oid);
  await keeper.drop();
  await retype();
  const after = await readStoredColumns(client, table.oid);
  const typeIn = (stored: typeof before, name: string): string => stored.get(name)?.cast.replace(/\[\]$/, '') ?? '';
  await keeper.restore(new Map(columns.map((name) => [typeIn(before, name), typeIn(after, name)])));
}
