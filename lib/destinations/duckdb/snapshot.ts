import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { DestinationSnapshot, SourceTable } from '@/lib/engine/contract/comparing';
import { CopyNeeded } from '@/lib/engine/contract/errors';
import { DiagnosedError } from '@/lib/model/failure';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { MOST_EXAMPLES, type Comparison, type RowDifference } from '@/lib/model/verification/verdict';
import { countCopyRows } from '@/lib/postgres/protocol/copy-text';
import type { DuckdbCascade } from './cascade';
import { findMisfit } from './column-types';
import { Database, FileHeld } from './database';
import { layoutOf, type Layout } from './layout';
import { readDefinitions } from './merge/definition';
import { selectStored } from './merge/merge-rows';
import { selectLines } from './merge/read-lines';
import { newValues, pick, rowDigest } from './merge/rewrite-rows';
import { storedLayoutOf, type StoredLayout } from './merge/stored-layout';
import { foldedKey } from './sql';
import { newId } from './staging/folder';
import type { Intake } from './staging/intake';
import { copyLines } from './staging/lines';
import { hasPosition } from './staging/state';

const PIECE_BYTES = 16 * 1024 * 1024;
/** For all tables together, so that a reader who stays does not cost this much for each. */
const PATIENCE_MS = 20_000;
const POLL_MS = 100;
const GONE = 'It is gone from the destination.';

/** Each row's digest, with its key for people and a digest of that key. */
function digestRows(layout: StoredLayout, from: string): string {
  const all = newValues(layout);
  const keys = pick(all, layout.identity);
  const shown = `'(' || left(concat_ws(',', ${keys.map((one) => `coalesce(${one}::varchar, '')`).join(', ')}), 200) || ')'`;
  return `select ${shown} as key, ${rowDigest(layout, all, layout.identity)} as identity, ${rowDigest(layout, all)} as digest from ${from}`;
}

/** The source's rows pass through the same conversion as replicated ones, and only their digests are kept. */
async function digestSource(
  database: Database,
  layout: StoredLayout,
  source: SourceTable,
  scratch: string,
): Promise<void> {
  let pieces: Buffer[] = [];
  const flush = async (): Promise<void> => {
    const file = {
      path: join(scratch, 'lines'),
      rows: pieces.reduce((sum, piece) => sum + countCopyRows(piece), 0),
      longestBytes: Math.max(...pieces.map(({ length }) => length)),
    };
    await writeFile(file.path, pieces);
    pieces = [];
    await database.run(
      `insert into wanted ${digestRows(layout, `(${selectLines(file, layout, { numbered: false })})`)}`,
    );
  };
  await database.run(
    `create temp table wanted as select '' as key, md5_number('') as identity, md5_number('') as digest limit 0`,
  );
  for await (const piece of copyLines(source.copyText())) {
    pieces.push(piece);
    if (pieces.reduce((sum, { length }) => sum + length, 0) >= PIECE_BYTES) await flush();
  }
  if (pieces.length > 0) await flush();
}

async function readStoredLayout(database: Database, layout: Layout): Promise<StoredLayout> {
  const definition = (await readDefinitions(database, [layout])).get(foldedKey(layout));
  const stored = storedLayoutOf(layout, definition);
  if (!stored)
    throw new CopyNeeded(
      definition ? 'One of its columns is gone from the destination, or has another type there.' : GONE,
    );
  return stored;
}

async function digestStored(database: Database, layout: StoredLayout): Promise<void> {
  try {
    await database.run(`create temp table stored as ${digestRows(layout, selectStored(layout))}`);
  } catch (error) {
    if (!(await database.makeRoomAfter(error))) throw error;
    await digestStored(database, layout);
  }
}

async function compareDigests(database: Database): Promise<Comparison> {
  const examples = await database.all<RowDifference>(
    `select any_value(key) as key, case when min(surplus) > 0 then 'missing' when max(surplus) < 0 then 'extra' else 'changed' end as kind
     from (select identity, any_value(key) as key, sum(side) as surplus
           from (select *, 1 as side from wanted union all select *, -1 from stored) group by identity, digest having surplus <> 0)
     group by identity order by identity limit ${MOST_EXAMPLES}`,
  );
  const sourceRows = await database.count('select count(*) from wanted');
  const destinationRows = await database.count('select count(*) from stored');
  return { isEqual: examples.length === 0, sourceRows, destinationRows, examples };
}

function notCompared(summary: string, detail?: string): DiagnosedError {
  return new DiagnosedError({ code: 'destination_not_compared', summary, detail });
}

/**
 * Stops the cascade at the latest commit instead of keeping a transaction open, which would lock every reader out for
 * as long as verification takes.
 */
export function openSnapshot(
  path: string,
  intake: Intake,
  cascade: DuckdbCascade,
  signal: AbortSignal,
): DestinationSnapshot {
  const { state, folder } = intake.journal;
  const ceiling = (cascade.ceiling = state.sequence);
  const copies = new Map(state.currentByOid);
  let waitedMs = 0;

  const untilMerged = async ({ oid }: TableShape): Promise<void> => {
    const id = copies.get(oid)?.id ?? '';
    while (state.steps.some(({ copyId, sequence }) => copyId === id && sequence <= ceiling)) {
      if (intake.failing.has(id)) throw notCompared('Its staged changes cannot be merged.');
      if (cascade.obstacle && (waitedMs += POLL_MS) > PATIENCE_MS)
        throw notCompared(cascade.obstacle.diagnosis.summary);
      await sleep(POLL_MS, undefined, { signal });
    }
    if (state.copies.has(id) && existsSync(path)) return;
    // The cascade may have been the first to find it damaged, which has to come to the same.
    const isLost = state.copies.has(id) || (hasPosition(state.records.get(oid)) && !state.currentByOid.has(oid));
    throw isLost
      ? new CopyNeeded('It is gone from the destination, or no longer as Tailrace left it.')
      : notCompared('It is being copied again.');
  };

  return {
    async compare(shape, source) {
      await untilMerged(shape);
      const [layout, scratch] = [layoutOf(shape), join(folder, `verifying-${newId()}`)];
      try {
        await mkdir(scratch);
        return await Database.use(scratch, async (database) => {
          const stored = await database.withFile(path, 'read', Math.max(PATIENCE_MS - waitedMs, 0), async () => {
            const found = await readStoredLayout(database, layout);
            await digestStored(database, found);
            return found;
          });
          await digestSource(database, stored, source, scratch);
          return compareDigests(database);
        });
      } catch (error) {
        if (error instanceof FileHeld) waitedMs = PATIENCE_MS;
        if (error instanceof DiagnosedError || error instanceof CopyNeeded) throw error;
        const { message } = error as Error;
        const unfit = layout.columns[findMisfit(message)?.columnIndex ?? -1];
        throw notCompared(
          unfit ? `A value in its column "${unfit.name}" does not fit DuckDB.` : 'DuckDB could not read it.',
          message,
        );
      } finally {
        await rm(scratch, { recursive: true, force: true });
      }
    },
    close() {
      if (cascade.ceiling === ceiling) cascade.ceiling = Infinity;
    },
  };
}
