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

/**
 * Brings the journal into line with what the file really holds. It learns of a merge that a kill interrupted, and drops
 * the copies whose tables someone has removed, changed or put back from a backup, which has them copied again.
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
  const definitions = wasTouched
    ? await readDefinitions(
        database,
        inStep.map(({ layout }) => layout),
      )
    : undefined;
  const lost = [...copies.values()].filter(({ id, merged, layout }) => {
    const key = foldedKey(layout);
    const isThere = positions.get(id) === merged && occupants.get(key)?.claim?.copyId === id;
    return merged > 0 && !(isThere && (!definitions || storedLayoutOf(layout, definitions.get(key))));
  });
  if (lost.length > 0) await journal.append({ dropped: lost.map(({ id }) => id) });

  for (const [key, occupant] of occupants) {
    const { claim } = occupant;
    if (!isLoad(occupant) || claim?.pipelineId !== assignment.pipelineId || copies.has(claim.copyId)) continue;
    await database.run(`drop table ${quoteTable(occupant)}`);
    occupants.delete(key);
  }
}
