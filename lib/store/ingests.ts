import { sql } from 'drizzle-orm';
import type { Ingest } from '@/lib/model/api/ingests';
import { compareNames } from '@/lib/model/table-name';
import type { Queries } from './store';

const UNHEALTHY = sql`state = 'error' or (state = 'enabled' and (not has_worker or last_error is not null))`;

/** As JSON, so that counts arrive as numbers and times in ISO notation. */
export async function selectIngests(db: Queries, onlyUnhealthy: boolean): Promise<Ingest[]> {
  const { rows } = await db.execute<{ ingest: Ingest }>(sql`
    select row_to_json(ingest) as ingest from tailrace.cdc_ingests ingest
    where ${onlyUnhealthy ? UNHEALTHY : sql`true`}`);
  return rows
    .map(({ ingest }) => ingest)
    .sort(
      (a, b) =>
        compareNames(a.stream_name, b.stream_name) ||
        compareNames(a.schema_name, b.schema_name) ||
        compareNames(a.table_name, b.table_name),
    );
}
