// The steps that follow a cutover. The application is using the database by now.
import type pg from 'pg';
import { formatCountOf } from '@/lib/model/format';
import type { STEPS_AFTER_DONE } from '@/lib/model/moves/cutover';
import { errorCode } from '@/lib/postgres/connection/diagnose';
import { SQLSTATE } from '@/lib/postgres/sqlstate';
import { FINISHED_EPOCH } from '../progress';
import { endOtherWriters } from '../take-over';
import { changeLedgerSql, followUpKey, readNote } from './ledger';

/** No process can ever have a higher epoch, so not even a state store that is restored from a backup can write here again. */
async function shutOut(client: pg.Client, pipelineId: string): Promise<void> {
  await client.query(`begin; set local synchronous_commit = on`);
  await client.query('update _tailrace.pipelines set epoch = $2 where id = $1', [pipelineId, FINISHED_EPOCH]);
  await client.query('commit');
}

export async function finishMove(
  client: pg.Client,
  pipelineId: string,
  step: (typeof STEPS_AFTER_DONE)[number],
): Promise<string> {
  if (step === 'end_replication') {
    await endOtherWriters(client, pipelineId);
    await shutOut(client, pipelineId);
    return 'This pipeline can no longer write to the new database.';
  }
  const statements = JSON.parse((await readNote(client, pipelineId, followUpKey(step))) ?? '[]') as string[];
  for (const [index, sql] of statements.entries()) {
    const rest = changeLedgerSql(
      pipelineId,
      new Map([[followUpKey(step), JSON.stringify(statements.slice(index + 1))]]),
    );
    await client.query(`${sql};\n${rest}`).catch((error: unknown) => {
      // The application's migrations may have dropped it since.
      if (![SQLSTATE.undefinedTable, SQLSTATE.undefinedObject].includes(errorCode(error) ?? '')) throw error;
    });
  }
  if (statements.length === 0) return 'There were none left to do.';
  return step === 'refresh_views'
    ? `Refreshed ${formatCountOf(statements.length, 'view')}.`
    : `Validated ${formatCountOf(statements.length, 'foreign key')}.`;
}
