import type { Ingest, IngestPage } from '@/lib/model/api/ingests';
import type { IngestPageQuery, IngestQuery } from '@/lib/model/api/queries';
import { selectIngestPage, selectIngests } from '@/lib/store/ingests';
import type { Store } from '@/lib/store/store';

export function listIngests(store: Store, query: IngestQuery = {}): Promise<Ingest[]> {
  return selectIngests(store.db, query);
}

export function readIngestPage(store: Store, query: IngestPageQuery): Promise<IngestPage> {
  return selectIngestPage(store.db, query);
}
