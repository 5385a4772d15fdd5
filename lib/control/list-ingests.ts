import type { Ingest } from '@/lib/model/api/ingests';
import type { IngestQuery } from '@/lib/model/api/queries';
import { selectIngests } from '@/lib/store/ingests';
import type { Store } from '@/lib/store/store';

export function listIngests(store: Store, { unhealthy = false }: IngestQuery = {}): Promise<Ingest[]> {
  return selectIngests(store.db, unhealthy);
}
