import type { DestinationSnapshot } from '@/lib/engine/contract/snapshot';
import { DiagnosedError } from '@/lib/model/failure';
import type { Claim } from './claims';
import { compareTables } from './compare';
import type { Context } from './context';
import { copyIn } from './copy-in';
import { versionsName } from './names';
import { Scratch } from './scratch';
import { plainDefinition } from './table-sql';

/**
 * ClickHouse has no snapshots, and merges discard old versions. So each table is cloned, which only links its files,
 * just before it first changes or is compared. Opening thus costs nothing, however many tables there are.
 */
export function openSnapshot(context: Context, signal: AbortSignal): DestinationSnapshot {
  const scratch = new Scratch(context, signal);
  const { connection } = scratch;
  const claims = new Map(context.claims.all.map((claim) => [versionsName(claim.layout.table), claim]));
  const clones = new Map<string, Promise<string>>();

  const cloneOf = (name: string): Promise<string> => {
    const clone = clones.get(name) ?? scratch.create(`clone as ${connection.table(name)}`);
    clones.set(name, clone);
    return clone;
  };
  // A clone that fails spoils only that table's comparison.
  const preserve = async ({ layout }: Claim): Promise<void> => {
    const name = versionsName(layout.table);
    if (claims.has(name)) await cloneOf(name).catch(() => undefined);
  };
  context.beforeChange.add(preserve);

  return {
    async compare(shape, source) {
      const name = versionsName(shape);
      const layout = claims.get(name)?.layout;
      if (layout?.oid !== shape.oid || layout.columns.length !== shape.columns.length) {
        throw new DiagnosedError({ code: 'destination_error', summary: 'ClickHouse does not have it in this form.' });
      }
      const clone = await cloneOf(name);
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
