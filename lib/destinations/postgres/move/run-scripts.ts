// Runs a move's statements at the destination, each in one transaction with its entries in the ledger.
import type pg from 'pg';
import { errorCode } from '@/lib/postgres/connection/diagnose';
import { quoteLiteral } from '@/lib/postgres/identifiers';
import { readSchemaItems, type SchemaItem } from '@/lib/postgres/schema/schema-items';
import { SQLSTATE } from '@/lib/postgres/sqlstate';
import { takenOver } from '../../kit/errors';
import type { Owner } from '../progress';
import { holdsData } from './item-traits';
import { changeLedgerSql, readLedger, unreadKey } from './ledger';
import type { Script } from './scripts';

/** The second is "cannot alter type of a column used by a view". */
const IN_THE_WAY = [SQLSTATE.dependentObjectsStillExist, '0A000'];

/** As pg_restore has them. */
export const SCRIPT_SESSION = {
  check_function_bodies: 'off',
  xmloption: 'content',
  client_min_messages: 'error',
};

/**
 * One message is one transaction. Its last statement fails unless the process still has the pipeline. The commit is not
 * waited for: the stream's next one makes it durable, and one that is lost before that is found missing, and made again.
 */
export function scriptSql({ pipelineId, epoch }: Owner, { sql, ledger }: Script, lockTimeout: string): string {
  return [
    `set local synchronous_commit = off; set local lock_timeout = ${quoteLiteral(lockTimeout)}`,
    sql,
    ledger ? changeLedgerSql(pipelineId, ledger) : '',
    `select 1 / count(*) from (select from _tailrace.pipelines where id = ${quoteLiteral(pipelineId)} and epoch = ${epoch.toString()} for key share) held`,
  ].join('\n;');
}

/** Throws if that is why a script failed. */
export async function assertNotTakenOver(client: pg.Client, { pipelineId, epoch }: Owner): Promise<void> {
  const { rowCount } = await client.query('select from _tailrace.pipelines where id = $1 and epoch = $2', [
    pipelineId,
    epoch,
  ]);
  if (rowCount === 0) throw takenOver();
}

/**
 * The source can drop a view or a function only along with what depends on it, and may have made all that again. So the
 * same is tried here, and is committed only if all that went is the move's own and holds no data. Returns whether it was.
 */
async function clearWay(
  client: pg.Client,
  owner: Owner,
  item: SchemaItem,
  script: Script,
  lockTimeout: string,
): Promise<boolean> {
  await client.query('begin');
  try {
    const [before, { matches: ledger }] = [await readSchemaItems(client), await readLedger(client, owner.pipelineId)];
    await client.query(scriptSql(owner, script, lockTimeout));
    const after = await readSchemaItems(client);
    const isExpendable = (lost: SchemaItem): boolean =>
      [lost.name, lost.parent].includes(item.name) ||
      (lost.isFacet && !after.has(lost.parent ?? '')) ||
      (!holdsData(lost) && (ledger.has(lost.id) || ledger.has(unreadKey(lost.name))));
    const sawAll = [...before.values(), ...after.values()].every(({ isObscured }) => !isObscured);
    const isSafe = sawAll && [...before.values()].every((one) => after.has(one.name) || isExpendable(one));
    await client.query(isSafe ? 'commit' : 'rollback');
    return isSafe;
  } catch (error) {
    await client.query('rollback');
    throw error;
  }
}

/** For a task whose first script has failed with `error`. Throws unless one of the others works. */
export async function tryOtherWays(
  client: pg.Client,
  owner: Owner,
  { item, scripts }: { item: SchemaItem; scripts: Script[] },
  error: unknown,
  lockTimeout: string,
): Promise<void> {
  let latest = error;
  for (const script of scripts.slice(1)) {
    if (errorCode(latest) === SQLSTATE.lockNotAvailable) break;
    try {
      if (!script.clearsWay) {
        await client.query(scriptSql(owner, script, lockTimeout));
        return;
      }
      if (IN_THE_WAY.includes(errorCode(latest) ?? '') && (await clearWay(client, owner, item, script, lockTimeout)))
        return;
    } catch (later) {
      latest = later;
    }
  }
  throw latest;
}
