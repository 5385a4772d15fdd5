import type { Source } from '@/lib/model/sources/api';
import { countPipelinesBySource, findSource, selectSources, type SourceRow } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import { found } from '../control-error';
import { FOR_A_CHECK, FOR_A_LIST, isReachable, type LiveOutcomeSoFar } from '../monitoring/live-readings';

export async function readSource(store: Store, id: string): Promise<Source> {
  const [source, counts] = await Promise.all([findSource(store.db, id), countPipelinesBySource(store.db)]);
  const known = found(source, 'source');
  return describeSource(known, await FOR_A_CHECK.slots(store, known), counts.get(id));
}

export function describeSource(source: SourceRow, { reading, error }: LiveOutcomeSoFar, pipelineCount = 0): Source {
  return {
    id: source.id,
    name: source.name,
    ...source.address,
    reachable: isReachable({ reading, error }),
    error,
    serverVersion: reading?.serverVersion ?? null,
    walLevel: reading?.walLevel ?? null,
    pipelineCount,
    isSample: source.isSample,
    createdAt: source.createdAt.toISOString(),
  };
}

export async function listSources(store: Store): Promise<Source[]> {
  const [sources, counts] = await Promise.all([selectSources(store.db), countPipelinesBySource(store.db)]);
  return Promise.all(
    sources.map(async (source) => describeSource(source, await FOR_A_LIST.slots(store, source), counts.get(source.id))),
  );
}
