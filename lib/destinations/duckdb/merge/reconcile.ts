import { foldedKey, quoteTable } from '../sql';
import { hasColumns, isLoad, readColumnTypes, type Occupants } from './catalog';
import type { MergeContext } from './merge';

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

  const columnTypes = wasTouched ? await readColumnTypes(database) : undefined;
  const lost = [...copies.values()].filter(({ id, merged, layout }) => {
    const key = foldedKey(layout);
    const isThere = positions.get(id) === merged && occupants.get(key)?.claim?.copyId === id;
    return merged > 0 && !(isThere && (!columnTypes || hasColumns(columnTypes.get(key), layout)));
  });
  if (lost.length > 0) await journal.append({ dropped: lost.map(({ id }) => id) });

  for (const [key, occupant] of occupants) {
    const { claim } = occupant;
    if (!isLoad(occupant) || claim?.pipelineId !== assignment.pipelineId || copies.has(claim.copyId)) continue;
    await database.run(`drop table ${quoteTable(occupant)}`);
    occupants.delete(key);
  }
}
