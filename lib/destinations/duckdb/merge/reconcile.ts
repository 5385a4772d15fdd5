import { isDeepStrictEqual } from 'node:util';
import type { Database } from '../database';
import { foldedKey, quoteTable } from '../sql';
import type { Copy } from '../staging/state';
import { isLoad, type Occupants } from './catalog';
import { readDefinitions } from './definition';
import { allMade, readFedTables, saveFedTables } from './fed-tables';
import { storedLayoutOf } from './stored-layout';
import type { MergeContext } from './tables';

/** An earlier release kept no record of which columns it made. It made all those of a copy's layout. */
async function recordEarlierTables(database: Database, occupants: Occupants, copies: Copy[]): Promise<void> {
  const records = await readFedTables(database, occupants);
  const unrecorded = copies.flatMap(({ id: copyId, oid, layout }) => {
    const occupant = occupants.get(foldedKey(layout));
    if (occupant?.claim?.copyId !== copyId || isLoad(occupant) || records.get(foldedKey(layout))?.copyId === copyId)
      return [];
    return { schema: layout.schema, name: layout.name, copyId, oid, columns: allMade(layout) };
  });
  await saveFedTables(database, occupants, unrecorded);
}

/** A table from a backup may be older than a schema change. */
async function hasItsColumns(database: Database, occupants: Occupants, { id, layout }: Copy): Promise<boolean> {
  const record = (await readFedTables(database, occupants)).get(foldedKey(layout));
  const columns = record?.columns.map(({ isMade, ...column }) => column);
  return record?.copyId === id && isDeepStrictEqual(columns, layout.columns);
}

/**
 * Brings the journal into line with what the file really holds. It learns of a merge that a kill interrupted, of tables
 * that were put back from a backup, which need a repair, and of those that were removed or changed, which need a copy.
 */
export async function reconcile(
  { database, journal, assignment }: MergeContext,
  occupants: Occupants,
  positions: Map<string, number>,
  wasTouched: boolean,
): Promise<void> {
  const { copies } = journal.state;
  const ahead = [...positions].filter(([id, sequence]) => sequence > (copies.get(id)?.merged ?? Infinity));
  if (ahead.length > 0) await journal.append({ merged: Object.fromEntries(ahead) });

  const inStep = [...copies.values()].filter(({ id, merged }) => positions.get(id) === merged);
  if (wasTouched) await recordEarlierTables(database, occupants, inStep);
  const written = [...copies.values()].filter(({ merged }) => merged > 0);
  const definitions = wasTouched
    ? await readDefinitions(
        database,
        written.map(({ layout }) => layout),
      )
    : undefined;
  const dropped: string[] = [];
  const behind: Record<string, number> = {};
  for (const copy of written) {
    const [key, position] = [foldedKey(copy.layout), positions.get(copy.id) ?? Infinity];
    const isThere =
      occupants.get(key)?.claim?.copyId === copy.id &&
      (!definitions || storedLayoutOf(copy.layout, definitions.get(key)));
    if (isThere && position === copy.merged) continue;
    if (isThere && position < copy.merged && (await hasItsColumns(database, occupants, copy)))
      behind[copy.id] = position;
    else dropped.push(copy.id);
  }
  if (dropped.length + Object.keys(behind).length > 0) await journal.append({ dropped, behind });

  for (const [key, occupant] of occupants) {
    const { claim } = occupant;
    if (!isLoad(occupant) || claim?.pipelineId !== assignment.pipelineId || copies.has(claim.copyId)) continue;
    await database.run(`drop table ${quoteTable(occupant)}`);
    occupants.delete(key);
  }
}
