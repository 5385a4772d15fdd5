import type { Source } from '@/lib/model/api/source';
import { countPipelinesBySource, selectSources, type SourceRow } from '@/lib/store/sources';
import type { Store } from '@/lib/store/store';
import { readLive } from './live-readings';

export async function describeSource(store: Store, source: SourceRow, pipelineCount = 0): Promise<Source> {
  const { reading, error } = await readLive(store, source);
  return {
    id: source.id,
    name: source.name,
    ...source.address,
    reachable: reading !== null,
    error: error && { message: error.message, hint: error.hint },
    serverVersion: reading?.serverVersion ?? null,
    walLevel: reading?.walLevel ?? null,
    pipelineCount,
    isSample: source.isSample,
    createdAt: source.createdAt.toISOString(),
  };
}

export async function listSources(store: Store): Promise<Source[]> {
  const [sources, counts] = await Promise.all([selectSources(store.db), countPipelinesBySource(store.db)]);
  return Promise.all(sources.map((source) => describeSource(store, source, counts.get(source.id))));
}
