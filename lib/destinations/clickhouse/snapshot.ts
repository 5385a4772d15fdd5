import type { DestinationSnapshot } from '@/lib/engine/contract/comparing';
import { CopyNeeded } from '@/lib/engine/contract/errors';
import { DiagnosedError } from '@/lib/model/failure';
import { checkTable } from './catalog';
import type { Claim } from './claims';
import { compareTables } from './compare';
import type { Context } from './context';
import { copyIn } from './copy-in';
import { versionsName } from './names';
import { Scratch } from './scratch';
import { alterTable, plainDefinition } from './table-sql';

/**
 * ClickHouse has no snapshots, and merges discard old versions. So each table is cloned, which only links its files,
 * just before it first changes or is compared. Opening thus costs nothing, however many tables there are.
 */
export function openSnapshot(context: Context, signal: AbortSignal): DestinationSnapshot {
  const scratch = new Scratch(context, signal);
  const { connection } = scratch;
  const claims = new Map(context.claims.all.map((claim) => [versionsName(claim.layout.table), claim]));
  const clones = new Map<string, Promise<string>>();

  // CREATE TABLE … CLONE AS does the same, but Cloud refuses it, and 25.x looks for the table in the wrong database.
  const makeClone = async ({ layout, uuid }: Claim): Promise<string> => {
    const name = versionsName(layout.table);
    await checkTable(connection, name, uuid, layout);
    const clone = await scratch.create(`as ${connection.table(name)}`);
    await alterTable(connection, clone, [`attach partition all from ${connection.table(name)}`]);
    return clone;
  };
  const cloneOf = (claim: Claim): Promise<string> => {
    const name = versionsName(claim.layout.table);
    const clone = clones.get(name) ?? makeClone(claim);
    clones.set(name, clone);
    return clone;
  };
  // A clone that fails spoils only that table's comparison.
  const preserve = async ({ layout }: Claim): Promise<void> => {
    const claim = claims.get(versionsName(layout.table));
    if (claim) await cloneOf(claim).catch(() => undefined);
  };
  context.beforeChange.add(preserve);

  return {
    async compare(shape, source) {
      const claim = claims.get(versionsName(shape));
      if (!claim) throw new CopyNeeded('It is gone from the destination.');
      const { layout } = claim;
      if (layout.oid !== shape.oid || layout.columns.length !== shape.columns.length) {
        throw new DiagnosedError({ code: 'destination_error', summary: 'ClickHouse does not have it in this form.' });
      }
      const clone = await cloneOf(claim);
      const copy = await scratch.create(plainDefinition(layout));
      try {
        await copyIn(connection, context.numbers, copy, layout, source.copyText());
        return await compareTables(connection, layout, copy, clone);
      } finally {
        await scratch.drop(copy);
      }
    },
    close() {
      context.beforeChange.delete(preserve);
      scratch.discard();
    },
  };
}
