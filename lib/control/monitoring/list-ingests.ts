import type { IngestPageQuery, IngestQuery } from '@/lib/model/api/queries';
import type { Ingest, IngestPage } from '@/lib/model/monitoring/ingests-api';
import { selectIngestPage, selectIngests } from '@/lib/store/monitoring/ingests';
import type { Store } from '@/lib/store/store';

export function listIngests(store: Store, query: IngestQuery = {}): Promise<Ingest[]> {
  return selectIngests(store.db, query);
}

export function readIngestPage(store: Store, query: IngestPageQuery): Promise<IngestPage> {
  return selectIngestPage(store.db, query);
}
